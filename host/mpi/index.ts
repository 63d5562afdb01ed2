// MPI's procedures, as the imports of a compiled program.

import type { Context } from "../abi/context.js";
import type { AddedFrontEnd } from "../abi/run.js";
import type { Termination } from "../abi/termination.js";
import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { self } from "../rma/image.js";
import { MPI_MODULE } from "../wasm/imports.js";
import type { System } from "../wasm/wasi/index.js";
import { attributeProcedures } from "./base/attributes.js";
import { ErrorClass } from "./base/constants.js";
import { failWith } from "./base/error-classes.js";
import { groupProcedures } from "./base/groups.js";
import { infoProcedures } from "./base/info.js";
import { useMemoryOf } from "./base/memory.js";
import { HandleKind, setErrorOwner, type Procedures } from "./base/objects.js";
import { movements } from "./collectives/movement.js";
import { bothForms } from "./collectives/plan.js";
import { reductions } from "./collectives/reductions.js";
import { errorProcedures, handlerProcedures, raise } from "./communicators/error-handlers.js";
import { communicatorProcedures } from "./communicators/lifetime.js";
import { topologyProcedures } from "./communicators/topologies.js";
import { constructorProcedures } from "./datatypes/constructors.js";
import { datatypes } from "./datatypes/datatype.js";
import { operatorProcedures } from "./datatypes/operators.js";
import { queryProcedures } from "./datatypes/queries.js";
import { adoptRequests } from "./direct-messages.js";
import { directProcedures } from "./direct.js";
import { environmentProcedures, phase, Phase, predefineObjects, timelessProcedures } from "./environment.js";
import { sectionProcedures } from "./fortran.js";
import { bufferedProcedures } from "./messages/buffered.js";
import { communicatorOf } from "./messages/communicator.js";
import { generalizedRequestProcedures } from "./messages/generalized-requests.js";
import { packingProcedures } from "./messages/packing.js";
import { pointToPointProcedures } from "./messages/point-to-point.js";
import { requestProcedures } from "./messages/requests.js";
import { statusProcedures } from "./messages/status.js";
import { windowOf, windowProcedures } from "./windows/index.js";

/** The procedures that need MPI_Init to have come, and MPI_Finalize not to have. */
export function procedures(system: System, abort: (code: number, message: string) => never): Procedures {
  return {
    ...environmentProcedures(system, abort),
    ...pointToPointProcedures(),
    ...bufferedProcedures,
    ...requestProcedures,
    ...generalizedRequestProcedures,
    ...statusProcedures,
    ...bothForms({ ...movements, ...reductions() }),
    ...operatorProcedures,
    ...constructorProcedures(),
    ...queryProcedures(),
    ...packingProcedures,
    ...sectionProcedures,
    ...groupProcedures,
    ...communicatorProcedures,
    ...topologyProcedures,
    ...attributeProcedures("MPI_Comm", HandleKind.Communicator, communicatorOf),
    ...attributeProcedures("MPI_Type", HandleKind.Datatype, (handle) => datatypes.get(handle)),
    ...attributeProcedures("MPI_Win", HandleKind.Window, windowOf),
    ...handlerProcedures("MPI_Comm", HandleKind.Communicator, communicatorOf),
    ...handlerProcedures("MPI_Win", HandleKind.Window, windowOf),
    ...windowProcedures,
  };
}

/** All the others. */
export function proceduresOfAnyPhase(): Procedures {
  return { ...timelessProcedures(), ...infoProcedures, ...errorProcedures };
}

/** Undefined for a module that is no MPI program. `direct` is assembly/guest-mpi.ts. */
export function mpiFrontEnd(module: WebAssembly.Module, direct?: WebAssembly.Module): AddedFrontEnd | undefined {
  const imports = WebAssembly.Module.imports(module);
  const names = imports.flatMap((it) => (it.module === MPI_MODULE ? it.name : []));
  if (names.length === 0) return undefined;
  return { imports: (context, system, termination) => mpiImports(names, context, system, termination, direct) };
}

function mpiImports(
  names: readonly string[],
  context: Context,
  system: System,
  termination: Termination,
  direct: WebAssembly.Module | undefined,
): WebAssembly.Imports {
  useMemoryOf(context);
  predefineObjects(system.args[0]);
  const phased = procedures(system, (code, message) => {
    termination.flushAll();
    return self.host.end({ kind: "errorStop", code, message });
  });
  const others = proceduresOfAnyPhase();
  const slow = (name: string): Procedures[string] => {
    const body = phased[name] ?? others[name];
    if (body === undefined)
      throw new RangeError(
        `the program imports ${MPI_MODULE}.${name}, which this runtime lacks: install a newer coarray`,
      );
    return framed(context, name.replace(/_f$/, ""), body, name in phased);
  };
  const quick = directProcedures(direct, slow);
  return { [MPI_MODULE]: Object.fromEntries(names.map((name) => [name, quick[name] ?? slow(name)])) };
}

/** Names the call, and hands its error to the handler of the object that it is about. */
function framed(context: Context, name: string, body: Procedures[string], phased: boolean) {
  return (...parameters: number[]): unknown => {
    try {
      if (phase !== Phase.Running) context.join();
      adoptRequests();
      begin(name);
      setErrorOwner(null);
      if (phased && phase !== Phase.Running) {
        failWith(
          ErrorClass.ERR_OTHER,
          phase === Phase.Before ? "MPI_Init has not been called" : "MPI_Finalize has been called",
        );
      }
      return body(...parameters) ?? ErrorClass.SUCCESS;
    } catch (error) {
      if (!(error instanceof CoarrayError)) throw error;
      return raise(error);
    }
  };
}
