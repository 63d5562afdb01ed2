// Whether a buffer that a program gives to MPI fits the variable or the block that it lies in.

import { endOf, type SegmentLabel } from "../../rma/observer.js";

/** For MPI's datatypes and C's types alike. Characters may hold anything, and pairs and complex numbers have two forms. */
const FLOATING = /^(MPI_FLOAT|MPI_DOUBLE|float|double)$/;
const INTEGER =
  /^MPI_(U?INT(16|32|64)_T|UNSIGNED|(UNSIGNED_)?(SHORT|INT|LONG|LONG_LONG|LONG_LONG_INT))$|^(unsigned )?(short|int|long|long long)$/;

const kindOf = (type = ""): number => [FLOATING, INTEGER].findIndex((pattern) => pattern.test(type));

/** Says why a buffer fits none of `objects`, which share their room; or nothing. */
export function misfitOf(
  objects: readonly SegmentLabel[],
  address: number,
  bytes: number,
  datatype: string,
  size: number,
): string | undefined {
  const reasons = objects.map((object) => {
    const { name, type } = object;
    const [kind, declared] = [kindOf(datatype), kindOf(type)];
    if (kind >= 0 && declared >= 0 && (kind !== declared || size !== object.size)) {
      return `the buffer is given as ${datatype}, and ${name} is declared as ${type}`;
    }
    const room = endOf(object) - address;
    return bytes > room
      ? `${bytes / size} ${datatype} take ${bytes} bytes, and ${name} has room for ${room}`
      : undefined;
  });
  return reasons.includes(undefined) ? undefined : reasons[0];
}
