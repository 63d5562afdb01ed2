// The start and the end of MPI, and what a program can ask of its surroundings.

import { hex } from "../abi/memory-map.js";
import { begin, setWaitHint } from "../base/call.js";
import { Signature } from "../collectives/signature.js";
import { ContextKind, takeInAll } from "../p2p/messages.js";
import type { Segment } from "../rma/heap.js";
import { self } from "../rma/image.js";
import { drain } from "../rma/order.js";
import { world } from "../teams/world.js";
import { MPI_MODULE } from "../wasm/imports.js";
import type { System } from "../wasm/wasi/index.js";
import { deleteAttributes } from "./base/attributes.js";
import { CommHandle, ErrorClass, GroupHandle, Limit, ThreadLevel, Version } from "./base/constants.js";
import { checkCount, failWith } from "./base/error-classes.js";
import { groups } from "./base/groups.js";
import { hintsOf, predefineInfo } from "./base/info.js";
import { allocate, checkResult, decoded, encoded, readString, writeInt, writeString } from "./base/memory.js";
import type { Procedures } from "./base/objects.js";
import { OUTSTANDING } from "./base/progress.js";
import { predefineErrorHandlers } from "./communicators/error-handlers.js";
import { predefineCommunicators } from "./communicators/lifetime.js";
import { datatypes } from "./datatypes/datatype.js";
import { operators, predefineOperators, setQuadCombiner } from "./datatypes/operators.js";
import { predefineDatatypes } from "./datatypes/predefined.js";
import { communicators } from "./messages/communicator.js";
import { heldMessages } from "./messages/point-to-point.js";
import { requests } from "./messages/requests.js";
import { describeMessage, hintAtUnreceived, unreceived } from "./messages/unreceived.js";
import { windows } from "./windows/index.js";

const LIBRARY = `coarray, with the interface ${MPI_MODULE}`;

export const enum Phase {
  Before,
  Running,
  After,
}

export let phase = Phase.Before;
let threadLevel = ThreadLevel.THREAD_SINGLE;

/** The blocks of MPI_Alloc_mem, by address. */
const allocations = new Map<number, Segment>();

/** Comes before the program runs. `program` is its name. */
export function predefineObjects(program: string): void {
  predefineDatatypes();
  predefineOperators();
  predefineErrorHandlers();
  predefineCommunicators();
  predefineInfo(encoded(program));
  groups.predefine(GroupHandle.GROUP_EMPTY, []);
}

function initialize(): void {
  if (phase !== Phase.Before) failWith(ErrorClass.ERR_OTHER, "MPI has been initialised already");
  phase = Phase.Running;
  self.outstanding = OUTSTANDING;
  self.beforeStop = reportUnfinalized;
  setWaitHint(hintAtUnreceived);
}

/** No data is lost in silence: a rank that still needs this one gets an error, or a deadlock's report. */
function reportUnfinalized(): void {
  const what = "the program ends without MPI_Finalize";
  if (phase === Phase.After) return;
  if (self.observer?.mistake === undefined) self.warn(what);
  else self.observer.mistake(what);
}

function finalize(): void {
  for (const handle of [CommHandle.COMM_SELF, CommHandle.COMM_WORLD]) deleteAttributes(communicators.get(handle));
  // After the barrier every message has arrived, so what is unmatched then stays so.
  drain();
  world.exchange.barrier(new Signature("MPI_Finalize"));
  takeInAll();
  const [stray] = unreceived(ContextKind.Schedule);
  if (stray !== undefined) {
    failWith(
      ErrorClass.ERR_NOT_SAME,
      `rank ${stray.from} has made a collective call that this rank has not, or made with other arguments`,
    );
  }
  if (self.observer?.mistake !== undefined) reportLeftovers(self.observer.mistake.bind(self.observer));
  phase = Phase.After;
}

function reportLeftovers(report: (what: string, request?: object) => void): void {
  for (const request of requests.made) {
    if (request.operation !== null)
      report(`the request of ${request.describe()} was never completed or freed`, request);
  }
  const messages = [...unreceived(ContextKind.Point), ...heldMessages.made.map(({ message }) => message)];
  for (const message of messages) report(`${describeMessage(message)} was never received`);
  for (const window of windows.made) {
    report(`${window.describe()} was never freed`);
    // The end of its memory would be a second report of one mistake.
    self.observer?.withdrawn?.(window.handle);
  }
  warnOfLeaks();
}

/** MPI lets a program leave these, so they fail no job. Groups are small, and correct programs commonly leave them. */
function warnOfLeaks(): void {
  const counts = [communicators, datatypes, operators].map(({ noun, made }) => ({ noun, count: made.length }));
  counts.push({ noun: "persistent request", count: requests.made.filter(({ operation }) => !operation).length });
  const left = counts.flatMap(({ noun, count }) => (count === 0 ? [] : `${count} ${noun}${count > 1 ? "s" : ""}`));
  if (left.length > 0) self.warn(`MPI_Finalize: the program has not freed ${left.join(", ")}`);
}

/** Those that a program may call at any time. */
export function timelessProcedures(): Procedures {
  return {
    // eslint-disable-next-line @typescript-eslint/no-unused-vars -- the arguments stay as they are
    MPI_Init: (_count, _arguments) => initialize(),
    MPI_Init_thread(_count, _arguments, required, provided) {
      if (!(required in ThreadLevel)) failWith(ErrorClass.ERR_ARG, `${required} is no level of thread support`);
      checkResult(provided, "the level that is provided");
      initialize();
      writeInt(
        provided,
        (threadLevel = Math.min(required, ThreadLevel.THREAD_SERIALIZED)),
        "the level that is provided",
      );
      if (required > threadLevel)
        self.warn("MPI_Init_thread: MPI_THREAD_MULTIPLE is not supported, so it provides MPI_THREAD_SERIALIZED");
    },
    MPI_Initialized: (flag) => writeInt(flag, phase !== Phase.Before, "the flag"),
    MPI_Finalized: (flag) => writeInt(flag, phase === Phase.After, "the flag"),
    MPI_Get_version(version, subversion) {
      writeInt(version, Version.VERSION, "the version");
      writeInt(subversion, Version.SUBVERSION, "the subversion");
    },
    MPI_Get_library_version: (text, length) => writeText(text, length, LIBRARY, Limit.MAX_LIBRARY_VERSION_STRING),
    MPI_Wtime: () => performance.now() / 1000,
    MPI_Wtick: () => 1e-6,
    set_quad_combiner: setQuadCombiner,
    unsupported(name) {
      begin(decoded(readString(name, "the name")));
      failWith(ErrorClass.ERR_UNSUPPORTED_OPERATION, "spawning, ports, MPI-IO, MPI_T and PMPI_ are not supported");
    },
  };
}

function writeText(pointer: number, length: number, text: string, limit: number): void {
  checkResult(length, "the length");
  writeInt(length, writeString(pointer, encoded(text), limit - 1, "the string"), "the length");
}

/** `abort` ends the job. */
export function environmentProcedures({ env }: System, abort: (code: number, message: string) => never): Procedures {
  return {
    MPI_Finalize: finalize,
    MPI_Abort: (_comm, code) => abort(code, `MPI_Abort with the error code ${code}`),
    MPI_Query_thread: (provided) => writeInt(provided, threadLevel, "the level that is provided"),
    MPI_Is_thread_main: (flag) => writeInt(flag, true, "the flag"),
    MPI_Get_processor_name: (name, length) =>
      writeText(name, length, env.COARRAY_HOSTNAME ?? "localhost", Limit.MAX_PROCESSOR_NAME),
    MPI_Alloc_mem(size, info, pointer) {
      hintsOf(info);
      checkResult(pointer, "the place for the address");
      const block = allocate(checkCount(size, "the size", ErrorClass.ERR_ARG), `${size} bytes`);
      allocations.set(block.address, block);
      writeInt(pointer, block.address, "the place for the address");
    },
    MPI_Free_mem(pointer) {
      const block = allocations.get(pointer >>> 0);
      if (block === undefined)
        failWith(ErrorClass.ERR_BASE, `${hex(pointer >>> 0)} is not from MPI_Alloc_mem, or has been freed`);
      allocations.delete(block.address);
      self.heap.release(block);
    },
  };
}
