// Generates the C binding: mpi.h, and the functions that pass each call on to the host.

import { SpecialAddress } from "../../host/mpi/base/constants.js";
import { MPI_MODULE } from "../../host/wasm/imports.js";
import { CONSTANTS } from "./constants.js";
import { CALLBACK_TYPES, HANDLES, isCallback, PROCEDURES, TOOL_PROCEDURES } from "./procedures.js";
import type { Parameter, Procedure } from "./procedures.js";

/** These are pointers whichever way their data goes. */
const POINTERS: Record<string, string> = {
  attribute: "void *",
  pointer: "void *",
  argc: "int *",
  argv: "char ***",
  strings: "char **",
  lists: "char ***",
};
const ELEMENTS: Record<string, string> = {
  ...Object.fromEntries(["int", "logical", "index", "weight"].map((type) => [type, "int"])),
  double: "double",
  buffer: "void",
  string: "char",
};

export const typeInC = (type = "int"): string => ELEMENTS[type] ?? `MPI_${type}`;

export const isPassedByValue = ({ type, intent, isArray }: Parameter): boolean =>
  intent === "in" && !isArray && !["buffer", "string", "Status"].includes(type);

function declare(parameter: Parameter): string {
  const { name, type, intent } = parameter;
  if (type in POINTERS) return POINTERS[type] + name;
  if (type === "triplet") return `int ${name}[][3]`;
  if (isCallback(type)) return `MPI_${type} *${name}`;
  if (isPassedByValue(parameter)) return `${typeInC(type)} ${name}`;
  // GCC warns of MPI_STATUSES_IGNORE for a parameter that is written as an array.
  return `${intent === "in" ? "const " : ""}${typeInC(type)} *${name}`;
}

function prototype({ result, parameters }: Procedure, symbol: string): string {
  return `${typeInC(result)} ${symbol}(${parameters.map(declare).join(", ") || "void"})`;
}

function callbackType(callback: Procedure): string {
  const text = prototype(callback, `MPI_${callback.name}`);
  if (callback.name.includes("errhandler")) return `typedef ${text.replace("int", "void").replace(/\)$/, ", ...)")};`;
  return `typedef ${callback.name === "User_function" ? text.replace("int", "void") : text};`;
}

const ADDRESSES: [name: string, type: string, value: number][] = [
  ["BOTTOM", "void", SpecialAddress.BOTTOM],
  ["IN_PLACE", "void", SpecialAddress.IN_PLACE],
  ["STATUS_IGNORE", "MPI_Status", SpecialAddress.STATUS_IGNORE],
  ["STATUSES_IGNORE", "MPI_Status", SpecialAddress.STATUS_IGNORE],
  ["UNWEIGHTED", "int", SpecialAddress.UNWEIGHTED],
  ["WEIGHTS_EMPTY", "int", SpecialAddress.WEIGHTS_EMPTY],
];

const ALL = [...PROCEDURES, ...TOOL_PROCEDURES];
const lines = (parts: readonly string[]): string => parts.join("\n");

/** A handle is the same integer in Fortran. These are only casts, so their twins with PMPI_ work too. */
const CONVERSIONS = HANDLES.flatMap((handle) =>
  ["MPI_", "PMPI_"].flatMap((prefix) => {
    const [stem, type] = [prefix + handle.replace("Datatype", "Type"), `MPI_${handle}`];
    return [
      [`MPI_Fint ${stem}_c2f(${type} handle)`, "MPI_Fint"],
      [`${type} ${stem}_f2c(MPI_Fint handle)`, type],
    ];
  }),
);

/** `frame` is the part that is written by hand, with a comment at each place that is to be filled. */
export function header(frame: string): string {
  const parts: Record<string, string[]> = {
    HANDLES: HANDLES.map((handle) => `typedef struct MPI_ABI_${handle} *MPI_${handle};`),
    CONSTANTS: [
      ...CONSTANTS.map(({ name, value, handle }) => {
        const text = handle ? `((MPI_${handle})0x${value.toString(16)})` : value < 0 ? `(${value})` : value;
        return `#define MPI_${name} ${text}`;
      }),
      ...ADDRESSES.map(([name, type, value]) => `#define MPI_${name} ((${type} *)${value})`),
    ],
    CALLBACKS: CALLBACK_TYPES.map(callbackType),
    PROCEDURES: [
      ...CONVERSIONS.map(([prototype]) => `${prototype};`),
      ...["MPI_", "PMPI_"].flatMap((prefix) => ALL.map((one) => `${prototype(one, prefix + one.name)};`)),
    ],
  };
  return frame.replace(/^\/\* ([A-Z]+) \*\/$/gm, (_, part: string) => lines(parts[part]));
}

/** The declarations of the host's procedures, each as `host_` and its name. */
export function imports(): string {
  const hosted = PROCEDURES.filter(({ home, name, target }) => home === "host" && name === target);
  return lines([
    `#define IMPORT(name) __attribute__((import_module("${MPI_MODULE}"), import_name(#name)))`,
    ...hosted.map((one) => `IMPORT(MPI_${one.name}) ${prototype(one, `host_${one.name}`)};`),
    "",
  ]);
}

export const refusal = (symbol: string): string => `unsupported("${symbol}")`;

/** What a call of the procedure comes to. */
export function callOf({ name, target, home }: Procedure, args: readonly string[]): string {
  if (home === "unsupported") return refusal(`MPI_${name}`);
  const call = `${home === "host" ? "host_" : "MPI_"}${target}(${args.join(", ")})`;
  return /^Init(_thread)?$/.test(name) ? `(mpi_offer_quad_combiner_(), ${call})` : call;
}

export function wrappers(): string {
  const define = (one: Procedure, prefix: string, value: string): string =>
    `WEAK ${prototype(one, prefix + one.name)} { return ${value}; }`;
  const passOn = (one: Procedure): string =>
    callOf(
      one,
      one.parameters.map(({ name }) => name),
    );
  return lines([
    '#include "c/internal.h"',
    ...CONVERSIONS.map(([prototype, type]) => `WEAK ${prototype} { return (${type})handle; }`),
    ...ALL.filter(({ home, name, target }) => home !== "guest" || name !== target).map((one) =>
      define(one, "MPI_", passOn(one)),
    ),
    ...ALL.map((one) => define(one, "PMPI_", refusal(`PMPI_${one.name}`))),
    "",
  ]);
}
