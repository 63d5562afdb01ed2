export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "INVALID_IMAGE"
  | "OUT_OF_BOUNDS"
  | "SHAPE_MISMATCH"
  | "OUT_OF_MEMORY"
  | "USE_AFTER_FREE"
  | "NOT_SHARED"
  | "NO_EPOCH"
  | "COLLECTIVE_MISMATCH"
  | "DEADLOCK"
  | "STOPPED_IMAGE"
  | "FAILED_IMAGE"
  | "LOCKED"
  | "UNLOCKED"
  | "LOCKED_OTHER_IMAGE"
  | "UNLOCKED_FAILED_IMAGE"
  | "ABORTED"
  | "JOB_ENDED"
  | "QUEUE_FULL"
  | "NOT_DRAINED"
  | "NOT_ISOLATED"
  | "TRAP"
  | (string & {});

/** Every error of the runtime. Catching one is Fortran's `STAT=`; an uncaught one ends the job. */
export class CoarrayError extends Error {
  readonly code: ErrorCode;
  /** The image that has stopped, has failed or does not exist, if the error is about one. */
  readonly image?: number;

  constructor(code: ErrorCode, message: string, image?: number) {
    super(message);
    this.code = code;
    if (image !== undefined) this.image = image;
  }
}
CoarrayError.prototype.name = "CoarrayError";
