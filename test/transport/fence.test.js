import { afterEach, expect, test, vi } from "vitest";
import { compileKernels } from "../../transport/memory/kernels.ts";

afterEach(() => vi.unstubAllGlobals());

test.each([
  ["x64", 1],
  ["arm64", 0],
  [undefined, 0],
])("on %s, a fence makes %i locked additions in the place of `atomic.fence`", async (arch, additions) => {
  vi.resetModules();
  vi.stubGlobal("process", Object.create(process, { arch: { value: arch } }));
  const { WasmMemory } = await import("../../transport/memory/wasm-memory.ts");
  const wasm = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const memory = new WasmMemory(wasm, compileKernels(), 64, { owner: 2 });
  memory.fence();
  expect(memory.words[16]).toBe(additions);
});
