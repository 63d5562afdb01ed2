// Collectives over a team's handle. A value is a number, an array of any kind, or a section of this image.

import * as abi from "./coarray_v1";
import { Elements } from "./elements";
import { ALL_IMAGES, ME } from "./job";
import { CELL, NO_OP, dataOf, sizeOfType, typeOf } from "./types";

/** Reduces in place, or with NO_OP broadcasts. */
export function collect<V>(team: i32, value: V, op: i32, root: i32, stat: usize): V {
  if (!isReference<V>()) {
    store<V>(CELL, value);
    run(team, CELL, 1, typeOf<V>(), op, root, stat);
    return load<V>(CELL);
  } else if (value instanceof Elements) {
    collectSection(team, changetype<Elements>(value), op, root, stat);
    return value;
  } else {
    run(team, dataOf(value), value.length, typeOf<valueof<V>>(), op, root, stat);
    return value;
  }
}

export function broadcastString(team: i32, value: string, root: i32, stat: usize): string {
  const length = collect(team, value.length, NO_OP, root, stat);
  if (stat != 0 && load<i32>(stat) != 0) return value;
  const units = new Uint16Array(length);
  if (length == value.length) memory.copy(units.dataStart, changetype<usize>(value), 2 * length);
  return String.UTF16.decode(collect(team, units, NO_OP, root, stat).buffer);
}

export function reduceWith<T>(team: i32, value: T, op: (a: T, b: T) => T, stat: usize): T {
  typeOf<T>();
  const cell = heap.alloc(sizeof<T>());
  store<T>(cell, value);
  const operation = (left: usize, right: usize, count: usize, context: usize): void => {
    const combine = changetype<(a: T, b: T) => T>(context);
    for (let at: usize = 0; at < count * sizeof<T>(); at += sizeof<T>()) {
      store<T>(right + at, combine(load<T>(left + at), load<T>(right + at)));
    }
  };
  abi.reduce_with(team, cell, 1, sizeof<T>(), operation.index, changetype<usize>(op), ALL_IMAGES, stat);
  const result = load<T>(cell);
  heap.free(cell);
  return result;
}

/** Takes numbers or strings. */
export function allGather<T>(team: i32, size: i32, value: T, stat: usize): T[] {
  const values = new Array<T>(size);
  if (isString<T>()) {
    for (let root = 0; root < size; root++) {
      values[root] = changetype<T>(broadcastString(team, changetype<string>(value), root, stat));
      if (stat != 0 && load<i32>(stat) != 0) return [];
    }
  } else {
    typeOf<T>();
    store<T>(CELL, value);
    abi.all_gather(team, values.dataStart, CELL, sizeof<T>(), stat);
  }
  return values;
}

export function combine<T>(op: string, a: T, b: T): T {
  if (isInteger<T>()) {
    if (op == "and") return a & b;
    if (op == "or") return a | b;
    if (op == "xor") return a ^ b;
  }
  return op == "sum" ? a + b : op == "prod" ? a * b : op == "min" ? min<T>(a, b) : max<T>(a, b);
}

export function identity<T>(op: string): T {
  if (isInteger<T>()) {
    const bits = 8 * sizeof<T>();
    const least = isSigned<T>() ? (1 as T) << ((bits - 1) as T) : (0 as T);
    if (op == "max") return least;
    if (op == "min") return ~least;
    if (op == "and") return ~(0 as T);
  } else if (op == "min" || op == "max") {
    return <T>(op == "min" ? Infinity : -Infinity);
  }
  return <T>i32(op == "prod");
}

function collectSection(team: i32, section: Elements, op: i32, root: i32, stat: usize): void {
  const type = section.typeCode;
  section.checkLive("collective of");
  if (section.image != ME) section.refuse("collective of", "it lies on another image", "INVALID_ARGUMENT");
  if (section.dense) return run(team, section.address, section.length, type, op, root, stat);
  const staged = heap.alloc(section.length * sizeOfType(type));
  section.read(staged, type, 0);
  run(team, staged, section.length, type, op, root, stat);
  section.write(staged, type, sizeOfType(type), NO_OP, 0, 0);
  heap.free(staged);
}

function run(team: i32, address: usize, count: i32, type: i32, op: i32, root: i32, stat: usize): void {
  if (op == NO_OP) abi.broadcast(team, address, count * sizeOfType(type), root, stat);
  else abi.reduce(team, address, count, type, op, root, stat);
}
