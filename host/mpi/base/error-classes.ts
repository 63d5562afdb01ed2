// MPI's error classes, over the runtime's errors. An error's code is the name of its class, as in MPI_ERR_RANK.

import { fail } from "../../base/call.js";
import { CoarrayError } from "../../base/errors.js";
import { ErrorClass } from "./constants.js";

/** The classes of the errors that the layers below throw. Any other is ERR_OTHER. */
const CLASSES: Readonly<Record<string, ErrorClass>> = {
  INVALID_ARGUMENT: ErrorClass.ERR_ARG,
  SHAPE_MISMATCH: ErrorClass.ERR_ARG,
  INVALID_IMAGE: ErrorClass.ERR_RANK,
  OUT_OF_BOUNDS: ErrorClass.ERR_ARG,
  USE_AFTER_FREE: ErrorClass.ERR_ARG,
  OUT_OF_MEMORY: ErrorClass.ERR_NO_MEM,
  NO_EPOCH: ErrorClass.ERR_RMA_SYNC,
  LOCKED: ErrorClass.ERR_RMA_SYNC,
  UNLOCKED: ErrorClass.ERR_RMA_SYNC,
  COLLECTIVE_MISMATCH: ErrorClass.ERR_NOT_SAME,
};

/** Classes that differ from what an error's code says. */
const reclassed = new WeakMap<CoarrayError, number>();

/** `errorClass` may also be one that the program has added, or that its callback has returned. */
export function failWith(errorClass: number, cause: string): never {
  return asClass(errorClass, () => fail(`MPI_${ErrorClass[errorClass] ?? "ERR_OTHER"}`, cause));
}

/** Runs a check of a lower layer, and gives its error this class. */
export function asClass<V>(errorClass: number, check: () => V): V {
  try {
    return check();
  } catch (error) {
    if (error instanceof CoarrayError) reclassed.set(error, errorClass);
    throw error;
  }
}

export function classOf(error: CoarrayError): number {
  return reclassed.get(error) ?? CLASSES[error.code] ?? ErrorClass.ERR_OTHER;
}

export function checkCount(count: number, what = "the count", errorClass = ErrorClass.ERR_COUNT): number {
  return count >= 0 ? count : failWith(errorClass, `${what} is ${count}, and cannot be negative`);
}
