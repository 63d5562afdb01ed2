// The JavaScript half of assembly/mpi-collectives.ts: a collective that it has declined leaves a plan for the next.

import { MpiPlan } from "../../assembly/mpi-message-table.js";
import { Slot } from "../../assembly/port.js";
import type { OpCode } from "../../transport/memory/types.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { plans, type PlanKey } from "../abi/plans.js";
import { ErrorClass, SpecialAddress } from "./base/constants.js";
import type { Procedures } from "./base/objects.js";
import { datatypes, type MpiDatatype } from "./datatypes/datatype.js";
import { operators } from "./datatypes/operators.js";
import { communicators, type Communicator } from "./messages/communicator.js";

/** What a call's one step would be. */
interface SingleStep {
  readonly key: PlanKey;
  readonly bytes: number;
  readonly op?: OpCode;
  readonly type?: MpiDatatype;
}

type Describe = (communicator: Communicator, ...parameters: number[]) => SingleStep | undefined;

/** Those whose teams have been formed. */
const used = new WeakSet<Communicator>();

const STEPS: Readonly<Record<string, Describe>> = {
  MPI_Barrier: ({ handle }) => ({ key: [MpiPlan.Barrier, handle], bytes: 0 }),
  MPI_Bcast: ({ handle }, _, count, type, root) =>
    rowOf(count, type, (bytes) => ({ key: [MpiPlan.Broadcast, handle, count, type, root], bytes })),
  MPI_Allreduce: ({ handle }, _, __, count, type, op) => reduction([MpiPlan.Reduce, handle, count, type, op]),
  MPI_Reduce: ({ handle }, _, __, count, type, op, root) =>
    reduction([MpiPlan.Reduce | ((root + 1) << 8), handle, count, type, op]),
  MPI_Allgather: (communicator, ...parameters) => parts(MpiPlan.Allgather, communicator, 1, parameters),
  MPI_Alltoall: (communicator, ...parameters) =>
    parts(MpiPlan.Alltoall, communicator, communicator.size - 1, parameters),
};

/** The procedure of that name, for Wasm to call. */
export function planning(name: string, slow: Procedures[string]): Procedures[string] {
  const describe: Describe | undefined = STEPS[name];
  if (describe === undefined || plans === undefined) return slow;
  return (...parameters) => {
    const communicator = communicators.find(parameters.at(-1)!);
    const step = communicator && used.has(communicator) ? describe(communicator, ...parameters) : undefined;
    let result: unknown;
    const call = (): boolean => (result = slow(...parameters)) === ErrorClass.SUCCESS;
    if (step !== undefined)
      plans!.keepStep(step.key, communicator!.team.exchange, call, step.bytes, step.op, step.type?.code);
    else if (call() && communicator!.remote === null) used.add(communicator!);
    return result;
  };
}

/** Only for items that lie end to end, from their address on. */
function rowOf(count: number, handle: number, step: (bytes: number, type: MpiDatatype) => SingleStep | undefined) {
  const type = datatypes.find(handle);
  const isRow = type?.definition.dense && type.size === type.extent && type.definition.bounds[0] === 0;
  return isRow && count * type.size > 0 ? step(count * type.size, type) : undefined;
}

function reduction(key: Required<PlanKey>): SingleStep | undefined {
  const [, , count, handle, operator] = key;
  return rowOf(count, handle, (bytes, type) => {
    const op = operators.find(operator)?.kernelFor(type);
    return op === undefined ? undefined : { key, bytes, op, type };
  });
}

function parts(kind: MpiPlan, { handle, size }: Communicator, slots: number, parameters: number[]) {
  const [, sendCount, sendType, , count, type] = parameters;
  // The plan copies the header of this rank's part, which the send type has stamped.
  if (size === 1 || (parameters[0] !== SpecialAddress.IN_PLACE && (sendCount !== count || sendType !== type)))
    return undefined;
  return rowOf(count, type, (bytes) => ({
    key: [kind, handle, count, type],
    bytes: slots * (Slot.Data + roundUp(bytes, 8)),
  }));
}
