// Whether a buffer that a program gives to MPI fits the variable or the block that it lies in.

import { framesOf } from "../../base/frames.js";
import { endOf, type SegmentLabel } from "../../rma/observer.js";

/** Pairs and complex numbers have two forms in C, and characters may hold anything, so those are not compared. */
const C_TYPE = /^(float|(long )?double|(unsigned )?(short|int|long|long long))$/;

/** Whether the elements of a predefined datatype, of `size` bytes, can be those of `object`. */
function matches(datatype: string, size: number, object: SegmentLabel): boolean {
  const { type = "" } = object;
  if (!C_TYPE.test(type)) return true;
  const sized = /^MPI_(U?)INT\d\d_T$/.exec(datatype);
  if (sized) return size === object.size && !/float|double/.test(type) && type.startsWith("unsigned") === !!sized[1];
  const named = datatype.slice("MPI_".length).toLowerCase().replaceAll("_", " ");
  const own = named.replace(/^unsigned$/, "unsigned int").replace("long int", "long");
  // MPI_LONG_INT is a pair. A long is an int here but not on most hosts, where the program would go wrong.
  return datatype === "MPI_LONG_INT" || !C_TYPE.test(own) || own === type;
}

/** Whether one of the frames of `stack` is at a line where the object is alive. */
function isAlive({ alive }: SegmentLabel, stack: string): boolean {
  if (alive === undefined) return true;
  return framesOf(stack).some(({ file, line }) => file === alive.file && line >= alive.first && line <= alive.last);
}

/**
 * Says why a buffer of `items` fits none of the `objects` that are alive, which share their room; or nothing. `stackFor`
 * gives the call's stack, or nothing if this doubt has been settled before.
 */
export function misfitOf(
  objects: readonly SegmentLabel[],
  address: number,
  bytes: number,
  datatype: string,
  size: number,
  items: string,
  stackFor: (doubt: string) => string | undefined,
): string | undefined {
  const reasons = objects.map((object) => {
    const { name, type } = object;
    if (!matches(datatype, size, object))
      return `the buffer is given as ${datatype}, and ${name} is declared as ${type}`;
    const room = endOf(object) - address;
    return bytes > room ? `${items} take ${bytes} bytes, and ${name} has room for ${room}` : undefined;
  });
  const stack = reasons.some(Boolean) ? stackFor(reasons.join().replace(/\b\d+/g, "")) : undefined;
  const own = stack === undefined ? [] : reasons.filter((_, k) => isAlive(objects[k], stack));
  return own.includes(undefined) ? undefined : own[0];
}
