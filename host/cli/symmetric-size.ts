// OpenSHMEM's own way to give the size of the heap.

import { UsageError } from "./command.js";

/** The runtime takes some of the heap for teams, and the program must get all that it has asked for. */
const SPARE_BYTES = 2 ** 20;

export function symmetricSize(): number | undefined {
  const name = ["SHMEM_SYMMETRIC_SIZE", "SMA_SYMMETRIC_SIZE"].find((name) => process.env[name]);
  if (name === undefined) return undefined;
  // What follows the unit is ignored, as the specification says.
  const match = /^(\d+\.?\d*|\.\d+)(?:([kmgt]).*)?$/i.exec(process.env[name]!);
  if (match === null) throw new UsageError(`${name} must be a size such as 512M or 1.5G, not "${process.env[name]}"`);
  return Math.ceil(Number(match[1]) * 1024 ** " kmgt".indexOf(match[2]?.toLowerCase() ?? " ")) + SPARE_BYTES;
}
