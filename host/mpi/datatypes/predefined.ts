// The predefined datatypes, with the sizes that they have on wasm32.

import { TypeCode } from "../../../transport/memory/types.js";
import { defineContiguous, defineStruct, ELEMENTS, naturalOffsets } from "../../datatypes/define.js";
import { TypeDefinition } from "../../datatypes/definition.js";
import { TypeHandle } from "../base/constants.js";
import { MpiDatatype, datatypes, MIXED_STAMP, TypeGroup } from "./datatype.js";

type Name = keyof typeof TypeHandle;

/** The first name of each element type is the one that messages use for it. */
const SCALARS: readonly (readonly [TypeGroup, TypeCode, ...Name[]])[] = [
  [TypeGroup.Integer, TypeCode.I8, "CHAR", "SIGNED_CHAR", "INT8_T", "INTEGER1"],
  [TypeGroup.Integer, TypeCode.U8, "UNSIGNED_CHAR", "UINT8_T"],
  [TypeGroup.Integer, TypeCode.I16, "SHORT", "INT16_T", "INTEGER2"],
  [TypeGroup.Integer, TypeCode.U16, "UNSIGNED_SHORT", "UINT16_T"],
  [TypeGroup.Integer, TypeCode.I32, "INT", "LONG", "INT32_T", "AINT", "INTEGER", "INTEGER4"],
  [TypeGroup.Integer, TypeCode.U32, "UNSIGNED", "UNSIGNED_LONG", "UINT32_T"],
  [TypeGroup.Integer, TypeCode.I64, "LONG_LONG", "INT64_T", "COUNT", "OFFSET", "INTEGER8"],
  [TypeGroup.Integer, TypeCode.U64, "UNSIGNED_LONG_LONG", "UINT64_T"],
  [TypeGroup.Real, TypeCode.F32, "FLOAT", "REAL", "REAL4"],
  [TypeGroup.Real, TypeCode.F64, "DOUBLE", "DOUBLE_PRECISION", "REAL8"],
  [TypeGroup.Complex, TypeCode.C64, "C_FLOAT_COMPLEX", "CXX_FLOAT_COMPLEX", "COMPLEX", "COMPLEX8"],
  [TypeGroup.Complex, TypeCode.C128, "C_DOUBLE_COMPLEX", "CXX_DOUBLE_COMPLEX", "DOUBLE_COMPLEX", "COMPLEX16"],
  [TypeGroup.Logical, TypeCode.I8, "C_BOOL", "CXX_BOOL", "LOGICAL1"],
  [TypeGroup.Logical, TypeCode.I16, "LOGICAL2"],
  [TypeGroup.Logical, TypeCode.I32, "LOGICAL", "LOGICAL4"],
  [TypeGroup.Logical, TypeCode.I64, "LOGICAL8"],
  [TypeGroup.Byte, TypeCode.U8, "BYTE"],
  [TypeGroup.None, TypeCode.U8, "PACKED"],
  [TypeGroup.None, TypeCode.I8, "CHARACTER"],
  [TypeGroup.None, TypeCode.I32, "WCHAR"],
];

/** A value, and then its place. */
const PAIRS: readonly (readonly [Name, Name, Name])[] = [
  ["FLOAT_INT", "FLOAT", "INT"],
  ["DOUBLE_INT", "DOUBLE", "INT"],
  ["LONG_INT", "LONG", "INT"],
  ["2INT", "INT", "INT"],
  ["SHORT_INT", "SHORT", "INT"],
  ["LONG_DOUBLE_INT", "LONG_DOUBLE", "INT"],
  ["2REAL", "REAL", "REAL"],
  ["2DOUBLE_PRECISION", "DOUBLE_PRECISION", "DOUBLE_PRECISION"],
  ["2INTEGER", "INTEGER", "INTEGER"],
];

export function predefineDatatypes(): void {
  for (const [group, code, ...names] of SCALARS) for (const name of names) predefine(name, ELEMENTS[code], group);
  for (const name of ["BYTE", "PACKED"] as const) named(name).untyped = true;

  const quad = new TypeDefinition({
    ...ELEMENTS[TypeCode.C128].traits,
    makeName: () => "f128",
    makeKey: () => "f128",
    alignment: 16,
  });
  for (const name of ["LONG_DOUBLE", "REAL16"] as const) predefine(name, quad, TypeGroup.Real).quad = true;
  const wide = new TypeDefinition({ ...quad.traits, makeName: () => "i128", makeKey: () => "i128" });
  predefine("INTEGER16", wide, TypeGroup.Integer).quad = true;
  for (const name of ["C_LONG_DOUBLE_COMPLEX", "CXX_LONG_DOUBLE_COMPLEX", "COMPLEX32"] as const) {
    predefine(name, defineContiguous([2], quad), TypeGroup.Complex).quad = true;
  }

  for (const [name, value, place] of PAIRS) {
    const types = [named(value).definition, named(place).definition];
    const fields = naturalOffsets(types).map((offset, k) => ({ name: String(k), type: types[k], offset }));
    predefine(name, defineStruct(fields, true), TypeGroup.Pair).quad = named(value).quad;
  }

  // Of two names for one handle, the standard has these as the first.
  named("LONG_LONG").name = "MPI_LONG_LONG_INT";
  named("C_FLOAT_COMPLEX").name = "MPI_C_COMPLEX";

  const nothing = defineContiguous([0], ELEMENTS[TypeCode.U8]);
  predefine("LB", nothing, TypeGroup.None).fixed = [true, false];
  predefine("UB", nothing, TypeGroup.None).fixed = [false, true];
}

/** The type that a message with this stamp was sent as, as in "MPI_INT". */
export function nameStamp(stamp: number): string {
  if (stamp >= MIXED_STAMP) return "mixed types";
  return `MPI_${SCALARS.find(([, code]) => code + 1 === stamp)?.[2] ?? "BYTE"}`;
}

function named(name: Name): MpiDatatype {
  return datatypes.get(TypeHandle[name]);
}

function predefine(name: Name, definition: TypeDefinition, group: TypeGroup): MpiDatatype {
  const type = datatypes.predefine(TypeHandle[name], new MpiDatatype(definition));
  type.handle = TypeHandle[name];
  type.name = `MPI_${name}`;
  type.committed = true;
  type.group = group;
  type.basic = type;
  return type;
}
