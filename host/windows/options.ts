import { LockVerb } from "../../transport/shm/lock-state.js";
import { checkChoice, checkInteger, checkOptions } from "../base/arguments.js";
import { Pass } from "./mirror.js";

/** In the unified model a window is one piece of memory. In the separate one, it has a private and a public copy. */
export type WindowModel = "unified" | "separate";

export type LockMode = "exclusive" | "shared";

export interface PartOptions {
  /** The bytes that a displacement into this memory counts; by default 1. */
  dispUnit?: number;
  /** A wish. The window's `model` says what was provided. */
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

/** What an epoch does to the copies of a separate window, at each end. */
export interface Passes {
  readonly opening: Pass;
  readonly closing: Pass;
}

const FULL: Passes = { opening: Pass.Both, closing: Pass.Publish };
const READING: Passes = { opening: Pass.Both, closing: Pass.None };
export const HANDS_OFF: Passes = { opening: Pass.None, closing: Pass.None };

export function checkAsserts(asserts: Asserts | undefined): Passes {
  if (asserts === undefined) return FULL;
  const { noLoad, noStore } = checkOptions(asserts, ["noLoad", "noStore"]);
  const loads = !checkFlag(noLoad, "noLoad");
  return !checkFlag(noStore, "noStore") ? FULL : loads ? READING : HANDS_OFF;
}

export function checkMode(mode: LockMode | undefined): LockVerb {
  return checkChoice(mode, "the mode", ["exclusive", "shared"]) === "shared" ? LockVerb.Shared : LockVerb.Exclusive;
}

export function checkFlag(flag: boolean | undefined, what: string): boolean {
  return checkChoice(flag, what, [false, true]);
}

export function checkDispUnit(dispUnit: unknown = 1): number {
  return checkInteger(dispUnit, "dispUnit", 1);
}

export function checkModel(required: WindowModel | undefined): WindowModel {
  return checkChoice(required, "the required model", ["unified", "separate"]);
}
