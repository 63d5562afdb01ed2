// Info objects: keys and values, in the order in which the keys were first set.

import { self } from "../../rma/image.js";
import { ErrorClass, InfoHandle, Limit } from "./constants.js";
import { checkCount, failWith } from "./error-classes.js";
import { decoded, readString, writeInt, writeString } from "./memory.js";
import { HandleKind, Handles, type Procedures } from "./objects.js";

export type Info = Map<string, string>;

export const infos = new Handles<Info>(
  HandleKind.Info,
  "info object",
  ErrorClass.ERR_INFO,
  InfoHandle.INFO_NULL,
  "MPI_INFO_NULL",
);

/** For an argument that may be MPI_INFO_NULL. */
export function hintsOf(handle: number): ReadonlyMap<string, string> {
  return handle === InfoHandle.INFO_NULL ? new Map() : infos.get(handle);
}

/** `program` is as `readString` would give it. */
export function predefineInfo(program: string): void {
  infos.predefine(InfoHandle.INFO_ENV, new Map(Object.entries({ command: program, maxprocs: String(self.images) })));
}

function readKey(pointer: number): string {
  const key = readString(pointer, "the key");
  if (key.length > 0 && key.length <= Limit.MAX_INFO_KEY) return key;
  return failWith(ErrorClass.ERR_INFO_KEY, `a key has from 1 to ${Limit.MAX_INFO_KEY} characters, not ${key.length}`);
}

export const infoProcedures: Procedures = {
  MPI_Info_create(info) {
    infos.give(info, new Map());
  },
  MPI_Info_dup(info, copy) {
    infos.give(copy, new Map(infos.get(info)));
  },
  MPI_Info_free(info) {
    infos.free(info);
  },
  MPI_Info_set(info, key, text) {
    const value = readString(text, "the value");
    if (value.length > Limit.MAX_INFO_VAL) {
      failWith(ErrorClass.ERR_INFO_VALUE, `a value has at most ${Limit.MAX_INFO_VAL} characters, not ${value.length}`);
    }
    infos.get(info).set(readKey(key), value);
  },
  MPI_Info_delete(info, key) {
    const name = readKey(key);
    if (!infos.get(info).delete(name)) failWith(ErrorClass.ERR_INFO_NOKEY, `there is no key "${decoded(name)}"`);
  },
  MPI_Info_get(info, key, most, text, flag) {
    const value = infos.get(info).get(readKey(key));
    checkCount(most, "the length of the value", ErrorClass.ERR_ARG);
    writeInt(flag, value !== undefined, "the flag");
    if (value !== undefined) writeString(text, value, most, "the value");
  },
  MPI_Info_get_valuelen(info, key, length, flag) {
    const value = infos.get(info).get(readKey(key));
    writeInt(flag, value !== undefined, "the flag");
    if (value !== undefined) writeInt(length, value.length, "the length");
  },
  MPI_Info_get_nkeys(info, count) {
    writeInt(count, infos.get(info).size, "the count");
  },
  MPI_Info_get_nthkey(info, index, key) {
    const keys = [...infos.get(info).keys()];
    const name =
      keys[index] ?? failWith(ErrorClass.ERR_ARG, `there are ${keys.length} keys, so none has the index ${index}`);
    writeString(key, name, Limit.MAX_INFO_KEY, "the key");
  },
};
