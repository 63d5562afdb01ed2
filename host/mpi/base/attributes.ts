// Attributes and names, of communicators, datatypes and windows alike.
//
// Fortran's callbacks take every argument by reference, and one more for their error. So their length tells them from C's.

import { reentrant } from "../../base/call.js";
import { self } from "../../rma/image.js";
import { AttributeKey, ErrorClass, Limit } from "./constants.js";
import { failWith } from "./error-classes.js";
import {
  allocate,
  byReference,
  callbackAt,
  checkResult,
  readString,
  writeInt,
  writeString,
  type Callback,
} from "./memory.js";
import { errorOwner, HandleKind, Handles, setErrorOwner, type MpiObject, type Procedures } from "./objects.js";

const COPY_PARAMETERS = 6;
const DELETE_PARAMETERS = 4;

/** A key. Its handle lives on, once freed, for as long as an object has an attribute under it. */
interface Keyval {
  readonly kind: HandleKind;
  readonly copy: Callback | null;
  readonly remove: Callback | null;
  readonly state: number;
  references: number;
  freed: boolean;
}

const keyvals = new Handles<Keyval>(
  HandleKind.Keyval,
  "keyval",
  ErrorClass.ERR_KEYVAL,
  AttributeKey.KEYVAL_INVALID,
  "MPI_KEYVAL_INVALID",
);

function keyvalOf(key: number, kind: HandleKind): Keyval {
  if (key !== AttributeKey.KEYVAL_INVALID && key in AttributeKey)
    failWith(ErrorClass.ERR_KEYVAL, `MPI_${AttributeKey[key]} cannot be used here`);
  const keyval = keyvals.get(key);
  return keyval.kind === kind
    ? keyval
    : failWith(ErrorClass.ERR_KEYVAL, "the keyval was made for another kind of object");
}

function dropReference(key: number): void {
  if (--keyvals.get(key).references === 0) keyvals.remove(key);
}

/** Runs a callback, which gives its error code, and may make calls that are about other objects. */
function runCallback(name: string, callback: () => number): void {
  const owner = errorOwner;
  const code = reentrant(callback);
  setErrorOwner(owner);
  if (code !== ErrorClass.SUCCESS)
    failWith(code, `the ${name} function of an attribute has returned the error ${code}`);
}

/** The memory from which C reads a value through a pointer. */
function homeOf(value: number) {
  const home = allocate(4, "an attribute");
  writeInt(home.address, value, "an attribute");
  return home;
}

function setAttribute(object: MpiObject, key: number, value: number, fortran: boolean): void {
  keyvals.get(key).references++;
  try {
    deleteAttribute(object, key);
  } catch (error) {
    dropReference(key);
    throw error;
  }
  (object.attributes ??= new Map()).set(key, { value, home: fortran ? homeOf(value) : null });
}

/** If the delete function fails, the attribute stays. */
function deleteAttribute(object: MpiObject, key: number): void {
  const attribute = object.attributes?.get(key);
  if (attribute === undefined) return;
  const { remove, state } = keyvals.get(key);
  if (remove !== null) {
    runCallback("delete", () => {
      if (remove.length > DELETE_PARAMETERS)
        return byReference([object.handle, key, attribute.value, state, 0], remove)[4];
      return remove(object.handle, key, attribute.home?.address ?? attribute.value, state);
    });
  }
  // The function may have deleted it itself.
  if (!object.attributes?.delete(key)) return;
  if (attribute.home !== null) self.heap.release(attribute.home);
  dropReference(key);
}

/** Comes before an object is freed. The latest attribute goes first. */
export function deleteAttributes(object: MpiObject): void {
  while (object.attributes?.size) deleteAttribute(object, [...object.attributes.keys()].at(-1)!);
  object.homes?.forEach((home) => self.heap.release(home));
  object.homes = null;
}

/** For a duplicate. If a copy function fails, the duplicate loses what it has been given, and `abandon` frees it. */
export function copyAttributes(from: MpiObject, to: MpiObject, abandon: () => unknown): void {
  try {
    for (const [key, { value, home }] of [...(from.attributes ?? [])]) {
      const { copy, state } = keyvals.get(key);
      if (copy !== null)
        runCallback("copy", () => copyBy(copy, from.handle, key, state, value, home?.address ?? value, to));
    }
  } catch (error) {
    abandon();
    deleteAttributes(to);
    throw error;
  }
}

function copyBy(
  copy: Callback,
  handle: number,
  key: number,
  state: number,
  value: number,
  valueForC: number,
  to: MpiObject,
): number {
  const fortran = copy.length > COPY_PARAMETERS;
  let code = 0;
  const [, , , , result, flag, fortranCode] = byReference([handle, key, state, value, 0, 0, 0], (...addresses) => {
    code = fortran ? copy(...addresses) : copy(handle, key, state, valueForC, addresses[4], addresses[5]);
  });
  if (fortran) code = fortranCode;
  if (code === ErrorClass.SUCCESS && flag !== 0) setAttribute(to, key, result, fortran);
  return code;
}

/** What the program gets for an attribute: in C, the address of a number that Fortran or the runtime has set. */
function valueOf(object: MpiObject, key: number, kind: HandleKind, fortran: boolean): number | undefined {
  const predefined = object.predefinedAttribute?.(key);
  if (predefined === undefined) {
    keyvalOf(key, kind);
    const attribute = object.attributes?.get(key);
    return fortran ? attribute?.value : (attribute?.home?.address ?? attribute?.value);
  }
  if (fortran || predefined.direct) return predefined.value;
  const home = object.homes?.get(key) ?? homeOf(0);
  (object.homes ??= new Map()).set(key, home);
  writeInt(home.address, predefined.value, "an attribute");
  return home.address;
}

/** The procedures of one kind of object, whose names start with `prefix`. */
export function attributeProcedures(
  prefix: string,
  kind: HandleKind,
  objectOf: (handle: number) => MpiObject,
): Procedures {
  const setter =
    (fortran: boolean): Procedures[string] =>
    (handle, key, value) => {
      const object = objectOf(handle);
      keyvalOf(key, kind);
      setAttribute(object, key, value, fortran);
    };
  const getter =
    (fortran: boolean): Procedures[string] =>
    (handle, key, into, flag) => {
      const value = valueOf(objectOf(handle), key, kind, fortran);
      writeInt(flag, value !== undefined, "the flag");
      if (value !== undefined) writeInt(into, value, "the place for the value");
    };
  return {
    [`${prefix}_create_keyval`](copy: number, remove: number, key: number, state: number) {
      keyvals.give(key, {
        kind,
        copy: copy === 0 ? null : callbackAt(copy, "the copy function"),
        remove: remove === 0 ? null : callbackAt(remove, "the delete function"),
        state,
        references: 1,
        freed: false,
      });
    },
    [`${prefix}_free_keyval`](pointer: number) {
      const key = keyvals.toFree(pointer);
      const keyval = keyvalOf(key, kind);
      keyvals.clear(pointer);
      if (!keyval.freed) dropReference(key);
      keyval.freed = true;
    },
    [`${prefix}_set_attr`]: setter(false),
    [`${prefix}_set_attr_f`]: setter(true),
    [`${prefix}_get_attr`]: getter(false),
    [`${prefix}_get_attr_f`]: getter(true),
    [`${prefix}_delete_attr`](handle: number, key: number) {
      const object = objectOf(handle);
      keyvalOf(key, kind);
      deleteAttribute(object, key);
    },
    [`${prefix}_set_name`](handle: number, name: number) {
      objectOf(handle).name = readString(name, "the name")
        .slice(0, Limit.MAX_OBJECT_NAME - 1)
        .replace(/ +$/, "");
    },
    [`${prefix}_get_name`](handle: number, name: number, length: number) {
      const object = objectOf(handle);
      checkResult(length, "the length");
      writeInt(length, writeString(name, object.name, Limit.MAX_OBJECT_NAME - 1, "the name"), "the length");
    },
  };
}
