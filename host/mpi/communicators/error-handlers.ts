// What becomes of a call's error: the job ends, the call returns its class, or a function of the program hears of it.

import type { CoarrayError } from "../../base/errors.js";
import { CommHandle, ErrhandlerHandle, ErrorClass, Limit } from "../base/constants.js";
import { classOf, failWith } from "../base/error-classes.js";
import {
  byReference,
  callbackAt,
  checkResult,
  decoded,
  encoded,
  readInt,
  readString,
  writeInt,
  writeString,
} from "../base/memory.js";
import {
  errorOwner,
  HandleKind,
  Handles,
  type ErrorHandler,
  type MpiObject,
  type Procedures,
} from "../base/objects.js";
import { communicators, errorCodes } from "../messages/communicator.js";

const handlers = new Handles<ErrorHandler>(
  HandleKind.ErrorHandler,
  "error handler",
  ErrorClass.ERR_ARG,
  ErrhandlerHandle.ERRHANDLER_NULL,
  "MPI_ERRHANDLER_NULL",
);

/** By code, as `readString` would give them: what the program has set, or else the latest error of a predefined class. */
const texts = new Map<number, string>();
/** The class of each code that the program has added. */
const addedClasses = new Map<number, number>();

export function predefineErrorHandlers(): void {
  for (const handle of [ErrhandlerHandle.ERRORS_ARE_FATAL, ErrhandlerHandle.ERRORS_RETURN]) {
    handlers.predefine(handle, { handle, callback: null, references: Infinity });
  }
}

/** Gives the code that the call returns, or throws if its errors are fatal. */
export function raise(error: CoarrayError): number {
  const owner = errorOwner ?? communicators.find(CommHandle.COMM_WORLD);
  if (owner === undefined || owner.errorHandler === null) throw error;
  const code = classOf(error);
  if (!addedClasses.has(code)) texts.set(code, encoded(error.message));
  notify(owner, code);
  return code;
}

function notify({ errorHandler, handle }: MpiObject, code: number): void {
  // C's handler is variadic, which makes a third parameter.
  if (errorHandler?.callback) byReference([handle, code, 0], errorHandler.callback);
}

/** Null stands for MPI_ERRORS_ARE_FATAL, and so also serves an object that is freed. */
export function setErrorHandler(object: MpiObject, handler: ErrorHandler | null): void {
  if (handler !== null) handler.references++;
  if (object.errorHandler !== null) dropReference(object.errorHandler);
  object.errorHandler = handler;
}

function dropReference(handler: ErrorHandler): void {
  if (--handler.references === 0) handlers.remove(handler.handle);
}

function checkCode(code: number): number {
  return code in ErrorClass || addedClasses.has(code)
    ? code
    : failWith(ErrorClass.ERR_ARG, `${code} is not an error code`);
}

function textOf(code: number): string {
  if (texts.has(code) || addedClasses.has(code)) return texts.get(code) ?? "";
  return code === ErrorClass.SUCCESS ? "MPI_SUCCESS: no error" : `MPI_${ErrorClass[code] ?? "ERR_UNKNOWN"}`;
}

function addCode(errorClass: number | null, pointer: number): void {
  writeInt(pointer, errorCodes.last + 1, "the place for the code");
  addedClasses.set(++errorCodes.last, errorClass ?? errorCodes.last);
}

/** The procedures of communicators or of windows, whose names start with `prefix`. */
export function handlerProcedures(
  prefix: string,
  kind: HandleKind,
  objectOf: (handle: number) => MpiObject,
): Procedures {
  return {
    [`${prefix}_create_errhandler`](callback: number, pointer: number) {
      const handler = { handle: 0, callback: callbackAt(callback, "the handler's function"), kind, references: 1 };
      handler.handle = handlers.give(pointer, handler);
    },
    [`${prefix}_set_errhandler`](object: number, handle: number) {
      const owner = objectOf(object);
      const handler = handlers.get(handle);
      if ((handler.kind ?? kind) !== kind)
        failWith(ErrorClass.ERR_ARG, "the error handler was made for another kind of object");
      setErrorHandler(owner, handle === ErrhandlerHandle.ERRORS_ARE_FATAL ? null : handler);
    },
    [`${prefix}_get_errhandler`](object: number, pointer: number) {
      const handler = objectOf(object).errorHandler ?? handlers.get(ErrhandlerHandle.ERRORS_ARE_FATAL);
      writeInt(pointer, handler.handle, "the place for the handle");
      handler.references++;
    },
    [`${prefix}_call_errhandler`](object: number, code: number) {
      const owner = objectOf(object);
      if (owner.errorHandler === null)
        failWith(code, `the program has raised the error ${code}, ${decoded(textOf(code))}`);
      notify(owner, code);
    },
  };
}

export const errorProcedures: Procedures = {
  MPI_Errhandler_free(pointer) {
    const handler = handlers.get(readInt(pointer, "the pointer to the handle"));
    handlers.clear(pointer);
    dropReference(handler);
  },
  MPI_Error_class: (code, errorClass) => writeInt(errorClass, addedClasses.get(checkCode(code)) ?? code, "the class"),
  MPI_Error_string(code, text, length) {
    checkResult(length, "the length");
    writeInt(
      length,
      writeString(text, textOf(checkCode(code)), Limit.MAX_ERROR_STRING - 1, "the string"),
      "the length",
    );
  },
  MPI_Add_error_class: (pointer) => addCode(null, pointer),
  MPI_Add_error_code: (errorClass, pointer) => addCode(checkCode(errorClass), pointer),
  MPI_Add_error_string(code, text) {
    if (!addedClasses.has(code)) failWith(ErrorClass.ERR_ARG, `${code} is not a code that the program has added`);
    texts.set(code, readString(text, "the string"));
  },
};
