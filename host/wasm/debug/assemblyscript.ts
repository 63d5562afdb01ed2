// The line map of an AssemblyScript program, from the compiler's source map. That cannot say what was inlined where.
// So library code gets no places of its own, and once inlined takes the last one before it: that of its arguments.

import { decodedMappings, TraceMap, type SourceMapSegment } from "@jridgewell/trace-mapping";
import type { Program } from "assemblyscript";
import type { Transform } from "assemblyscript/asc";
import { join, Reader, sectionsOf } from "../../base/wasm-binary.js";
import { codeOf, linesSection } from "./line-map.js";

export function keepUserLines(): Transform {
  let program: Program;
  const transform: Partial<Transform> = {
    afterInitialize(initialized) {
      const { module, sources } = (program = initialized);
      const [set, run] = [module.setDebugLocation.bind(module), module.runPasses.bind(module)];
      module.setDebugLocation = (inside, expression, file, line, column) => {
        const source = sources.find(({ debugInfoIndex }) => debugInfoIndex === file);
        if (!source?.isLibrary) set(inside, expression, file, line, column);
      };
      // To save a few bytes, this pass would merge the failures of different lines.
      module.runPasses = (passes, inside) =>
        run(
          passes.filter((pass) => pass !== "code-folding"),
          inside,
        );
    },
    afterCompile() {
      const { module, filesByName } = program;
      // The compiler loses the places of a file's top-level statements when it adds the shadow stack to them.
      for (const { startFunction } of filesByName.values()) {
        const compiled = module.getFunction(startFunction.internalName);
        if (compiled) startFunction.addDebugInfo(module, compiled);
      }
      module.runPasses(["propagate-debug-locs"]);
    },
  };
  return transform as Transform;
}

export function withLineMap(module: Uint8Array, sourceMap: string): Uint8Array {
  const code = codeOf(module, sectionsOf(module));
  const reader = new Reader(module.subarray(code[0]));
  const starts = reader.list((): SourceMapSegment => [reader.sized().byteOffset - module.byteOffset]);
  const map = new TraceMap(sourceMap);
  const places = (decodedMappings(map)[0] ?? []).filter(({ length }) => length > 1);
  const segments = [...starts, ...places].sort((a, b) => a[0] - b[0]);
  return join([module, linesSection(map.sources, [], [segments], code)]);
}
