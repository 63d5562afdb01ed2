import { describe, expect, test } from "vitest";
import { FailureAgreement } from "../../host/collectives/failure-agreement.ts";
import { Status } from "../../transport/shm/control.ts";
import { range } from "../conformance/kit/helpers.js";
import { Dice } from "../conformance/random/dice.js";

const TEAM = 7;
/** The collective step that the survivors are in. */
const STEP = 5;
const BEFORE = { entered: STEP - 1, finished: STEP - 1 };
const INSIDE = { entered: STEP, finished: STEP - 1 };
const AFTER = { entered: STEP, finished: STEP };

/** Each action returns the decisions that it has brought about, by image. */
function teamOf(members) {
  let decisions;
  const agreement = new FailureAgreement((image, decision) => {
    expect(decisions).not.toHaveProperty([image]);
    decisions[image] = decision;
  });
  const action =
    (body) =>
    (...args) => {
      decisions = {};
      body(...args);
      return decisions;
    };
  const progress = (image, steps, final) =>
    agreement.report(image, { kind: "progress", teams: steps ? [{ team: TEAM, ...steps }] : [], final });
  return {
    ask: action((image, step, more) => {
      const offer = step === "split" ? [10 * image] : undefined;
      agreement.report(image, { kind: "agreement", request: { team: TEAM, members, step, offer, ...INSIDE, ...more } });
    }),
    tell: action((image, steps) => progress(image, steps, false)),
    kill: action((image) => agreement.ended(image, Status.Failed)),
    /** Without `steps`, the image had freed the team. */
    end: action((image, status, steps) => {
      progress(image, steps, true);
      agreement.ended(image, status);
    }),
  };
}

const toAll = (images, decision) => Object.fromEntries(images.map((image) => [image, decision]));
const failed = (image) => ({ kind: "failed", image });
const stopped = (image) => ({ kind: "stopped", image });

describe.each(["sync", "split", "other"])("in a step of kind %s", (step) => {
  test.each([
    ["stopped after it", Status.Stopped, AFTER],
    ["called failImage after it", Status.Failed, AFTER],
    ["had freed the team", Status.Stopped, undefined],
  ])("a member that %s is not in the way", (_, status, steps) => {
    const team = teamOf([0, 1, 2]);
    expect(team.end(2, status, steps)).toEqual({});
    expect(team.ask(0, step)).toEqual({ 0: { kind: "continue" } });
  });

  test("nor is an image of another team", () => {
    const team = teamOf([0, 2]);
    team.kill(1);
    expect(team.ask(0, step)).toEqual({ 0: { kind: "continue" } });
  });

  test("a member that stopped before it is named at once, even beside a failed one", () => {
    const team = teamOf([0, 1, 2, 3, 4]);
    team.kill(1);
    team.end(2, Status.Stopped, INSIDE);
    team.end(3, Status.Stopped, BEFORE);
    expect(team.ask(0, step)).toEqual({ 0: stopped(3) });
  });
});

test("a reduction fails at once, and blames the failed image, not one that stopped because of it", () => {
  const team = teamOf([0, 1, 2, 3]);
  team.kill(2);
  expect(team.ask(3, "other")).toEqual({ 3: failed(2) });
  team.end(1, Status.Stopped, INSIDE);
  expect(team.ask(0, "other")).toEqual({ 0: failed(2) });
});

test("a reduction that another image finished still fails, since its data may be lost", () => {
  const team = teamOf([0, 1, 2]);
  team.kill(2);
  team.tell(1, AFTER);
  expect(team.ask(0, "other")).toEqual({ 0: failed(2) });
});

test("a sync that waits for a survivor ends when that one stops", () => {
  const team = teamOf([0, 1, 2]);
  team.kill(2);
  expect(team.ask(0, "sync")).toEqual({});
  expect(team.end(1, Status.Stopped, BEFORE)).toEqual({ 0: stopped(1) });
});

test("a split waits for a survivor that is still in an earlier sync", () => {
  const team = teamOf([0, 1, 2]);
  team.kill(2);
  expect(team.ask(0, "split")).toEqual({});
  expect(team.ask(1, "sync")).toEqual({ 1: failed(2) });
  expect(team.ask(1, "split")).toEqual(toAll([0, 1], { kind: "offers", offers: [[0], [10], null] }));
});

test("what an image says after its end counts for nothing", () => {
  const team = teamOf([0, 1, 2]);
  team.kill(2);
  team.ask(0, "sync");
  expect([team.tell(2, AFTER), team.ask(2, "sync")]).toEqual([{}, {}]);
  expect(team.ask(1, "sync")).toEqual(toAll([0, 1], failed(2)));
});

test("teams are decided apart", () => {
  const team = teamOf([0, 1, 2]);
  team.kill(2);
  team.ask(0, "sync");
  expect(team.ask(1, "sync", { team: TEAM + 1, members: [1, 2], ...AFTER, entered: STEP + 1 })).toEqual({
    1: failed(2),
  });
  expect(team.ask(1, "sync")).toEqual(toAll([0, 1], failed(2)));
});

test("in any order of requests and deaths, the survivors get one decision, as soon as it can be made", () => {
  for (let seed = 0; seed < 500; seed++) {
    const dice = new Dice(seed);
    const members = dice.shuffled(range(9)).slice(0, dice.between(2, 7));
    const [first, ...others] = dice.shuffled(members);
    const step = dice.pick(["sync", "split"]);
    const events = others.flatMap((image) => [
      [image, dice.chance(0.1) ? "tell" : "ask"],
      ...(dice.chance(0.3) ? [[image, "kill"]] : []),
    ]);
    const team = teamOf(members);
    const [dead, waiting] = [new Set(), new Set()];
    let passed = false;
    for (const [image, event] of [[first, "kill"], ...dice.shuffled(events)]) {
      if (event === "kill") dead.add(image);
      if (dead.has(image)) waiting.delete(image);
      else if (event === "ask") waiting.add(image);
      else passed = true;
      const lost = members.filter((member) => dead.has(member));
      const offers = members.map((member) => (dead.has(member) ? null : [10 * member]));
      const decision = passed ? { kind: "passed" } : step === "sync" ? failed(lost[0]) : { kind: "offers", offers };
      const due = passed || waiting.size + dead.size === members.length ? [...waiting] : [];
      expect(team[event](image, event === "tell" ? AFTER : step), `seed ${seed}`).toEqual(toAll(due, decision));
      for (const answered of due) waiting.delete(answered);
    }
    expect([...waiting], `seed ${seed}`).toEqual([]);
  }
});
