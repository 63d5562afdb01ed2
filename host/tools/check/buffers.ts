// Whether a buffer that a program gives to MPI fits the variable or the block that it lies in.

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
  const [, ...places] = stack.split(`${alive.file}:`);
  return places.some((place) => parseInt(place) >= alive.first && parseInt(place) <= alive.last);
}

/** Says why a buffer of `items` fits none of `objects`, which share their room; or nothing. */
export function misfitOf(
  objects: readonly SegmentLabel[],
  address: number,
  bytes: number,
  datatype: string,
  size: number,
  items: string,
  stackOf: () => string,
): string | undefined {
  const reasons = objects.map((object) => {
    const { name, type } = object;
    if (!matches(datatype, size, object))
      return `the buffer is given as ${datatype}, and ${name} is declared as ${type}`;
    const room = endOf(object) - address;
    return bytes > room ? `${items} take ${bytes} bytes, and ${name} has room for ${room}` : undefined;
  });
  if (reasons.length === 0 || reasons.includes(undefined)) return undefined;
  const stack = stackOf();
  return reasons.find((_, k) => isAlive(objects[k], stack));
}
