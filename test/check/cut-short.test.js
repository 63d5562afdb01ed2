import { expect, test } from "vitest";
import { analyseRaces } from "../../host/job/races.ts";
import { Access, Pairing } from "../../host/rma/observer.ts";

const SITE = { kind: "site", site: 0, call: "store", stack: "" };
const STORE = { kind: "access", segment: "0 1 0", access: Access.Write, site: 0, boxes: [0, 0, 4] };
const release = (key, ticket) => ({ kind: "release", ticket, key, pairing: Pairing.Queue });
const acquire = (key, ticket) => ({ kind: "acquire", ticket, keys: [key], pairing: Pairing.Queue, count: 1 });

/** Images 0 and 2 store to one place, and image 1 hands the turn on between them. */
const FIRST = [SITE, STORE, release("a", 0)];
const RELAY = [acquire("a", 1), release("b", 2)];
const LAST = [SITE, acquire("b", 3), STORE];

async function kindsFound(...records) {
  const analysis = analyseRaces(records.length);
  const findings = [];
  for (const [image, events] of records.entries()) findings.push(...(await analysis.take(image, events)));
  findings.push(...(await analysis.finish()).findings);
  return findings.map(({ kind }) => kind);
}

test.each([0, 1, 2])("a record that ends after %i of its 2 synchronisations gives no false race", async (kept) => {
  expect(await kindsFound(FIRST, RELAY.slice(0, kept), LAST)).toEqual([]);
});

test("a race before the lost part of a record is reported", async () => {
  expect(await kindsFound(FIRST, [SITE, STORE], LAST)).toEqual(["race"]);
});

test("a fault that needs no order is reported after the lost part too", async () => {
  const stray = { kind: "outside", site: 0, index: 9, length: 4, name: "a" };
  expect(await kindsFound(FIRST, [], [...LAST, stray])).toEqual(["stray"]);
});
