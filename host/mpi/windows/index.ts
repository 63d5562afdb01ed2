// One-sided communication.

import { ErrorClass, WinHandle } from "../constants.js";
import { HandleKind, Handles, type MpiObject, type Procedures } from "../objects.js";

export const windows = new Handles<MpiObject>(
  HandleKind.Window,
  "window",
  ErrorClass.ERR_WIN,
  WinHandle.WIN_NULL,
  "MPI_WIN_NULL",
);

export const windowProcedures: Procedures = {};
