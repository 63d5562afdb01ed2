// What a program can ask of a datatype, and the start and end of its use.

import { deleteAttributes } from "../base/attributes.js";
import { Choice, Combiner, ErrorClass, TypeHandle } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import { asInt, pointers, readInt, writeInt, writeInts, writeLong } from "../base/memory.js";
import type { Procedures } from "../base/objects.js";
import { giveType } from "./constructors.js";
import { MpiDatatype, datatypes } from "./datatype.js";

const CLASS_NAMES: Readonly<Record<number, string>> = {
  [Choice.TYPECLASS_INTEGER]: "INTEGER",
  [Choice.TYPECLASS_REAL]: "REAL",
  [Choice.TYPECLASS_COMPLEX]: "COMPLEX",
};

function bounder(which: "bounds" | "trueBounds", write: typeof writeAddress): Procedures[string] {
  return (type, lower, extent) => {
    const [low, high] = datatypes.get(type).definition[which];
    write(lower, low, "the lower bound");
    write(extent, high - low, "the extent");
  };
}

const writeAddress = (pointer: number, value: number, what: string): void => writeInt(pointer, asInt(value), what);

/** The program frees the derived types that it gets from MPI_Type_get_contents, so each is a new object. */
function giveConstituent(pointer: number, type: MpiDatatype): void {
  if (type.predefined) return writeInt(pointer, type.handle, "the array of datatypes");
  const { committed, fixed, name } = type;
  giveType(pointer, Object.assign(new MpiDatatype(type.definition, type.contents), { committed, fixed, name }));
}

export function queryProcedures(): Procedures {
  return {
    MPI_Type_commit(type) {
      datatypes.get(readInt(type, "the pointer to the handle")).committed = true;
    },
    MPI_Type_free(pointer) {
      const type = datatypes.get(datatypes.toFree(pointer));
      if (type.predefined) failWith(ErrorClass.ERR_TYPE, "a predefined datatype cannot be freed");
      deleteAttributes(type);
      datatypes.free(pointer);
    },
    MPI_Type_size: (type, size) => writeInt(size, asInt(datatypes.get(type).size), "the size"),
    MPI_Type_size_x: (type, size) => writeLong(size, datatypes.get(type).size, "the size"),
    MPI_Type_get_extent: bounder("bounds", writeAddress),
    MPI_Type_get_extent_x: bounder("bounds", writeLong),
    MPI_Type_get_true_extent: bounder("trueBounds", writeAddress),
    MPI_Type_get_true_extent_x: bounder("trueBounds", writeLong),
    MPI_Type_get_envelope(type, integers, addresses, types, combiner) {
      const { contents } = datatypes.get(type);
      writeInt(integers, contents.integers.length, "the number of integers");
      writeInt(addresses, contents.addresses.length, "the number of addresses");
      writeInt(types, contents.types.length, "the number of datatypes");
      writeInt(combiner, contents.combiner, "the combiner");
    },
    MPI_Type_get_contents(type, mostIntegers, mostAddresses, mostTypes, integerArray, addressArray, typeArray) {
      const { combiner, integers, addresses, types } = datatypes.get(type).contents;
      if (combiner === Combiner.COMBINER_NAMED) failWith(ErrorClass.ERR_TYPE, "a predefined datatype has no contents");
      if (mostIntegers < integers.length || mostAddresses < addresses.length || mostTypes < types.length) {
        failWith(
          ErrorClass.ERR_ARG,
          `the arrays need room for ${integers.length} integers, ${addresses.length} addresses and ${types.length} datatypes`,
        );
      }
      pointers.own(typeArray, 4 * types.length, "the array of datatypes");
      writeInts(integerArray, integers, "the array of integers");
      writeInts(addressArray, addresses, "the array of addresses");
      types.forEach((part, k) => giveConstituent(typeArray + 4 * k, part));
    },
    MPI_Type_match_size(typeClass, size, made) {
      const handle: number | undefined = TypeHandle[`${CLASS_NAMES[typeClass]}${size}` as keyof typeof TypeHandle];
      writeInt(
        made,
        handle ?? failWith(ErrorClass.ERR_ARG, `no type of that class has ${size} bytes`),
        "the place for the handle",
      );
    },
  };
}
