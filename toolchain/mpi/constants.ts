// MPI's constants, by their types in the bindings.

import * as abi from "../../host/mpi/base/constants.js";

export interface Constant {
  /** Without `MPI_`. */
  readonly name: string;
  readonly value: number;
  /** Which kind of handle it is, if any. */
  readonly handle?: string;
}

const SYNONYMS: Record<string, string> = { LONG_LONG: "LONG_LONG_INT", C_FLOAT_COMPLEX: "C_COMPLEX" };

/** Only the calls of MPI-IO take these, so the host has no use for them. */
const FILE_CONSTANTS = {
  MODE_APPEND: 1,
  MODE_CREATE: 2,
  MODE_DELETE_ON_CLOSE: 4,
  MODE_EXCL: 8,
  MODE_RDONLY: 16,
  MODE_RDWR: 32,
  MODE_SEQUENTIAL: 64,
  MODE_UNIQUE_OPEN: 128,
  MODE_WRONLY: 256,
  SEEK_CUR: 401,
  SEEK_END: 402,
  SEEK_SET: 403,
};

/** MPI has removed these, and no datatype has them. Old programs list them beside the others. */
const OLD_COMBINERS = { COMBINER_HVECTOR_INTEGER: 151, COMBINER_HINDEXED_INTEGER: 152, COMBINER_STRUCT_INTEGER: 153 };

function membersOf(enumeration: object, handle?: string): Constant[] {
  return Object.entries(enumeration)
    .filter(([, value]) => typeof value === "number")
    .flatMap(([name, value]) => [name, SYNONYMS[name] ?? []].flat().map((name) => ({ name, value, handle })));
}

/** All but the special addresses, which each language has in a way of its own. */
export const CONSTANTS: readonly Constant[] = [
  ...Object.entries(abi).flatMap(([name, enumeration]) => {
    if (typeof enumeration !== "object" || enumeration === abi.SpecialAddress) return [];
    return membersOf(enumeration, /^(\w+)Handle$/.exec(name)?.[1].replace("Type", "Datatype"));
  }),
  ...membersOf({ ...FILE_CONSTANTS, ...OLD_COMBINERS }),
];
