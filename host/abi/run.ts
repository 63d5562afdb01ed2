import { FROM_ZERO, setNaming } from "../../transport/memory/image-names.js";
import { stop } from "../teams/endings.js";
import type { ImageHost } from "../rma/host.js";
import { self } from "../rma/image.js";
import { startImage } from "../teams/world.js";
import { accessImports } from "./access.js";
import { allocationImports } from "./allocation.js";
import { connectChecker, describeGuest } from "../wasm/checking.js";
import { collectiveImports } from "./collectives.js";
import { Context } from "./context.js";
import { inSourceTerms } from "../wasm/debug/stacks.js";
import { directImports, shareMemory, type MappedAccess } from "./direct-access.js";
import { endingImports } from "./endings.js";
import { FLUSH, STACK_POINTER } from "../wasm/layout.js";
import type { Guest } from "./load.js";
import { lockImports } from "./locks.js";
import { HOOK_TABLE } from "../wasm/module/instrument.js";
import { productImports } from "./products.js";
import { WASI_MODULE } from "../wasm/imports.js";
import { namingOf } from "../wasm/naming.js";
import type { Imports } from "./signatures.js";
import { syncImports } from "./sync.js";
import { systemImports } from "./system.js";
import { teamImports } from "./teams.js";
import { Termination } from "./termination.js";
import { explainTrap, NullGuard } from "../wasm/traps.js";
import { createWasi, type System } from "../wasm/wasi/index.js";
import { CheckedMemory } from "../wasm/wasi/memory.js";

/** A front end that is built on this one, and that the program uses: MPI's. */
export interface AddedFrontEnd {
  imports(context: Context, system: System, termination: Termination): WebAssembly.Imports;
}

/** Makes this thread an image, and runs a compiled program on it. A trap or an unhandled error is thrown. */
export function runGuest(
  host: ImageHost,
  guest: Guest,
  system: System,
  added?: AddedFrontEnd,
  direct?: MappedAccess,
): never {
  // A library's frames must not crowd out the program's.
  Error.stackTraceLimit = 60;
  host.translateStacks?.((stack) => inSourceTerms(stack, guest));
  const naming = namingOf(guest);
  if (naming !== FROM_ZERO) {
    setNaming(naming);
    host.report({ kind: "naming", naming });
  }
  const { layout, extraBytes } = guest;
  const shared = direct !== undefined && shareMemory(host, layout?.guard ?? 0, direct);
  startImage(host);
  if (shared) self.process.discard = direct.discard;
  const context = new Context(layout?.guard ?? 1);
  const guard = new NullGuard(layout?.guard ?? 0, system);
  const termination = new Termination(context);
  const general: Imports = {
    ...teamImports(context),
    ...allocationImports(context),
    ...accessImports(context),
    ...syncImports(context),
    ...lockImports(context),
    ...collectiveImports(context),
    ...endingImports(context, termination, guard),
    ...productImports(context),
    ...systemImports(context, system),
  };
  const abi: Imports = { ...general, ...(direct && directImports(context, general, direct, extraBytes!)) };
  const { memory } = self;
  const checked = new CheckedMemory(memory.buffer, (low, high) => context.pointers.allows(self.image, low, high));
  const exit = (code: number) => (code === 0 ? abi.stop() : abi.error_stop(code, 0, 0));
  const wasi = createWasi(checked, system, { exit, setFilesOpen: termination.setFilesOpen });
  const imports: WebAssembly.Imports = {
    coarray_v1: abi,
    coarray_v2: abi,
    [WASI_MODULE]: wasi,
    ...added?.imports(context, system, termination),
  };
  imports[guest.memory.module] = { ...imports[guest.memory.module], [guest.memory.name]: memory.wasm };
  const { exports } = new WebAssembly.Instance(guest.module, imports);
  describeGuest(exports, guest);
  connectChecker(exports, guest);
  context.table = Object.values(exports).find(
    (value): value is WebAssembly.Table => value instanceof WebAssembly.Table && value !== exports[HOOK_TABLE],
  );
  context.join();
  if (exports[FLUSH] instanceof WebAssembly.Global) {
    const [index] = context.pointers.readIntegers(exports[FLUSH].value, 1, FLUSH);
    termination.flush = context.callback(index, 0, FLUSH);
  }
  try {
    termination.run(() => (exports._start as (() => void) | undefined)?.());
    guard.check();
  } catch (error) {
    const explained = explainTrap(error, system, layout, exports[STACK_POINTER] as WebAssembly.Global | undefined);
    termination.flushAll();
    throw explained;
  }
  return stop();
}
