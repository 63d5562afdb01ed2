// The arguments of windows, as TypeScript programs give them.

import { LockVerb } from "../../transport/shm/lock-state.js";
import { checkChoice, checkInteger, checkName, checkOptions } from "../base/arguments.js";
import { fail } from "../base/call.js";
import { bytesOf } from "../base/elements.js";
import { show } from "../base/phrases.js";
import { self } from "../rma/image.js";
import type { PartRequest, WindowModel } from "./exposure.js";
import { HANDS_OFF, READ_ONLY, READ_WRITE, type Passes } from "./mirror.js";
import type { WindowRequest } from "./survey.js";

export type LockMode = "exclusive" | "shared";

export interface PartOptions {
  /** The bytes that a displacement into this memory counts; by default 1. */
  dispUnit?: number;
  /** A model that cannot be provided is an error. By default the window is unified where it can be. */
  required?: WindowModel;
}

export interface WindowOptions extends PartOptions {
  /** Promises that every image gives the same size. With `sameDispUnit`, the images need not exchange theirs. */
  sameSize?: boolean;
  sameDispUnit?: boolean;
  /** For errors and deadlock reports. */
  name?: string;
}

/** Promises about this image's own loads and stores, in the epoch that the call opens. */
export interface Asserts {
  noLoad?: boolean;
  noStore?: boolean;
}

export function checkAsserts(asserts: Asserts | undefined): Passes {
  if (asserts === undefined) return READ_WRITE;
  const { noLoad, noStore } = checkOptions(asserts, ["noLoad", "noStore"]);
  const loads = !checkFlag(noLoad, "noLoad");
  return !checkFlag(noStore, "noStore") ? READ_WRITE : loads ? READ_ONLY : HANDS_OFF;
}

export function checkMode(mode: LockMode | undefined): LockVerb {
  return checkChoice(mode, "the mode", ["exclusive", "shared"]) === "shared" ? LockVerb.Shared : LockVerb.Exclusive;
}

function checkFlag(flag: boolean | undefined, what: string): boolean {
  return checkChoice(flag, what, [false, true]);
}

export function checkPartOptions(options: PartOptions | undefined): PartRequest {
  return checkPart(checkOptions(options, ["dispUnit", "required"]));
}

export function checkWindowOptions(options: WindowOptions | undefined): WindowRequest {
  const given = checkOptions(options, ["dispUnit", "sameSize", "sameDispUnit", "required", "name"]);
  return {
    ...checkPart(given),
    sameSize: checkFlag(given.sameSize, "sameSize"),
    sameDispUnit: checkFlag(given.sameDispUnit, "sameDispUnit"),
    name: checkName(given.name),
  };
}

function checkPart({ dispUnit = 1, required }: PartOptions): PartRequest {
  if (required !== undefined) checkChoice(required, "the required model", ["unified", "separate"]);
  return { dispUnit: checkInteger(dispUnit, "dispUnit", 1), required };
}

export function checkMemory(memory: unknown): Uint8Array {
  if (!ArrayBuffer.isView(memory)) {
    fail("INVALID_ARGUMENT", `the memory must be a typed array or a DataView, not ${show(memory)}`);
  }
  const bytes = bytesOf(memory);
  self.heap.blockUnder(bytes);
  return bytes;
}

export function checkSize(bytes: unknown): number {
  return checkInteger(bytes, "the size", 0);
}
