import { expect, test } from "vitest";
import { join, leb, moduleOf, SectionId } from "../../host/base/wasm-binary.ts";
import { forEachRun } from "../../host/tools/check/boxes.ts";
import { guestHook } from "../../host/tools/check/guest-hook.ts";
import { AccessLog } from "../../host/tools/check/log.ts";
import { CELLS, HOOK_TABLE, HOOK_TYPE, instrument } from "../../host/wasm/module/instrument.ts";
import { generator } from "./support.js";

const sectionsFrom = (entries) => entries.map(([id, entry]) => ({ id, body: join([[1], entry]) }));
const instantiate = (sections, imported) =>
  new WebAssembly.Instance(new WebAssembly.Module(moduleOf(sections)), { "": { "": imported } }).exports;

/** Gives an instrumented function that loads four bytes, and the log that hears of them. */
function loader() {
  const body = [0, 0x20, 0, 0x28, 0, 0, 0x0b];
  const sections = sectionsFrom([
    [SectionId.Type, [0x60, 1, 0x7f, 1, 0x7f]],
    [SectionId.Import, [0, 0, 2, 0, 1]],
    [SectionId.Function, [0]],
    [SectionId.Export, [0, 0, 0]],
    [SectionId.Code, [...leb(body.length), ...body]],
  ]);
  instrument(sections, () => true);
  const memory = new WebAssembly.Memory({ initial: 1 });
  const exports = instantiate(sections, memory);
  const log = new AccessLog(() => {});
  log.regions.add("", { segment: "", low: 0, high: 2 ** 16, origin: 0 });
  const hook = guestHook({ log, sites: { of: () => () => 0 } }, { cells: new Int32Array(memory.buffer, 0, 16) });
  const calls = { count: 0 };
  const wrapper = sectionsFrom([
    [SectionId.Type, HOOK_TYPE],
    [SectionId.Import, [0, 0, 0, 0]],
    [SectionId.Export, [0, 0, 0]],
  ]);
  exports[HOOK_TABLE].set(0, instantiate(wrapper, (...given) => (calls.count++, hook(...given)))[""]);
  exports[CELLS].value = 0;
  return { load: exports[""], log, calls };
}

function nest(start, [axis, ...inner]) {
  if (axis === undefined) return [start];
  return Array.from({ length: axis[0] }, (_, k) => nest(start + k * axis[1], inner)).flat();
}

test("the log has exactly the bytes that a loop nest loads, whole, broken or scattered", () => {
  const { load, log } = loader();
  for (let seed = 1; seed <= 400; seed++) {
    const below = generator(seed);
    const [wanted, got] = [0, 1].map(() => new Uint8Array(2 ** 16));
    for (let nests = 1 + below(2); nests > 0; nests--) {
      const axes = Array.from({ length: 1 + below(4) }, () => [1 + below(6), [0, 4, -4, 8, 28, -200, 1000][below(7)]]);
      const all = below(10) ? nest(30_000, axes) : Array.from({ length: 600 }, () => 28_000 + below(9000));
      if (below(2)) all.splice(below(all.length), 1 + below(3) ** 4, ...(below(2) ? [20_000] : []));
      for (const address of all) {
        load(address);
        wanted.fill(1, address, address + 4);
      }
    }
    log.take({
      push: ({ boxes }) =>
        forEachRun(boxes, ({ offset, bytes, count, stride }) => {
          for (const at of nest(offset, [[count, stride]])) got.fill(1, at, at + bytes);
        }),
    });
    expect(Buffer.compare(got, wanted), `seed ${seed}`).toBe(0);
  }
});

test.each([
  [
    [50, 4],
    [3, 400],
    [3, 4],
  ],
  [
    [50, 0],
    [3, 400],
    [3, 4],
  ],
  [
    [1, 0],
    [90, 4],
    [5, 0],
  ],
])("a module follows a nest by itself: %j %j %j", (...axes) => {
  const { load, calls } = loader();
  nest(30_000, axes).forEach((address) => load(address));
  expect(calls.count).toBeLessThan(20);
});
