// Generates the C functions that Fortran calls. A handle or a status is the same integers in all three of Fortran's
// bindings, so they share these, but for the calls that keep a buffer: the modules give those its descriptor.

import { callOf, isPassedByValue, refusal, typeInC } from "./c.js";
import { isCallback, PROCEDURES, type Parameter, type Procedure } from "./procedures.js";
import { COLLECTIVES } from "./table.js";

export const MODULES = ["mpi", "mpi_f08"] as const;
export type FortranModule = (typeof MODULES)[number];

export const parametersInFortran = ({ parameters }: Procedure): Parameter[] =>
  parameters.filter(({ type }) => type !== "argc" && type !== "argv");

const has = ({ parameters }: Procedure, type: string): boolean => parameters.some((one) => one.type === type);
const isText = ({ type }: Parameter): boolean => ["string", "strings", "lists"].includes(type);

/** Whether MPI uses the buffer's address after the call, so that the compiler must not pass a copy. */
export function keepsBuffer(procedure: Procedure): boolean {
  if (procedure.home === "unsupported" || !has(procedure, "buffer")) return false;
  return has(procedure, "Request") || has(procedure, "Win") || /^(Get_address|Buffer_attach)$/.test(procedure.target);
}

export const externalName = (name: string): string => `mpi_${name.toLowerCase()}_`;

/** The name by which a module binds a procedure to C, if it does. That keeps a buffer's length from being passed. */
export function bindingLabel(procedure: Procedure, module: FortranModule): string | undefined {
  const isBound = has(procedure, "buffer") && !procedure.parameters.some(isText);
  return isBound || procedure.name === "Buffer_detach" ? `${module}_${procedure.name.toLowerCase()}_c` : undefined;
}

/** For guest/fortran/plugin/mpi-sections.cc, which leads mpif.h's calls with sections to those of the module mpi. */
export function keptBuffers(): string {
  return PROCEDURES.filter((procedure) => keepsBuffer(procedure) && bindingLabel(procedure, "mpi"))
    .map((procedure) => {
      const bits = parametersInFortran(procedure).map(({ type }, k) => (type === "buffer" ? 2 ** k : 0));
      return `,mpi_${procedure.name.toLowerCase()}:${bits.reduce((sum, bit) => sum + bit)}`;
    })
    .join("");
}

/** The parameters of a function in C. Each string has its length at the end. */
export function parametersInC(procedure: Procedure): string[] {
  const parameters = parametersInFortran(procedure);
  return [
    ...parameters.map(({ name }) => `void *${name}`),
    ...(procedure.result ? [] : ["int *ierror"]),
    ...parameters.filter(isText).map(({ name }) => `size_t ${name}_length`),
  ];
}

/** How a parameter is passed on, and the statements that go before the call and after it. */
interface Passing {
  readonly argument: string;
  readonly before?: string;
  readonly after?: string;
}

function pass(parameter: Parameter, procedure: Procedure): Passing {
  const { name, type, isArray } = parameter;
  if (type === "argc" || type === "argv") return { argument: "NULL" };
  if (type === "buffer") return { argument: `buffer_at(${name})` };
  if (type === "weight") return { argument: `weights_at(${name})` };
  if (type === "Status") return { argument: `status_at(${name})` };
  if (type === "index") {
    // A call that fails may have set its indices, or not.
    const count = isArray ? "outcount" : name;
    const after = `mpi_count_from_one_(${name}, ${isArray ? "*(int *)outcount" : 1});`;
    return { before: `*(int *)${count} = MPI_UNDEFINED;`, argument: name, after };
  }
  if (type === "string") return passString(parameter, has(procedure, "logical") ? " && *(int *)flag" : "");
  if (isCallback(type) || !isPassedByValue(parameter)) return { argument: name };
  return { argument: `*(${type === "attribute" ? "void *" : typeInC(type)} *)${name}` };
}

function passString({ name, intent }: Parameter, condition: string): Passing {
  const [text, given] = [`${name}_text`, `${name}, ${name}_length`];
  if (intent === "in") {
    // Only the keys and values of an info object lose their leading blanks too.
    const argument = `mpi_trim_(${text}, ${given}, ${Number(name === "key" || name === "value")})`;
    return { before: `char ${text}[${name}_length + 1];`, argument };
  }
  return {
    before: `char ${text}[MPI_MAX_LIBRARY_VERSION_STRING];`,
    argument: text,
    after: `if (code == MPI_SUCCESS${condition}) mpi_pad_(${given}, ${text});`,
  };
}

/** The buffer is a descriptor. guest/mpi/fortran/sections.c has the three ways to deal with one that has gaps. */
function passSection(parameter: Parameter, procedure: Procedure): Passing {
  const { name, parameters } = procedure;
  const at = parameters.indexOf(parameter);
  const [buffer, count, type] = parameters.slice(at, at + 3).map((one) => one.name);
  const [section, call] = [`${buffer}_section`, `"MPI_${name}"`];
  if (Object.keys(COLLECTIVES).some((blocking) => name === `I${blocking.toLowerCase()}`)) {
    return {
      before: `void *${section} = start_of(${buffer}); if (!code) code = mpi_stage_(${call}, ${buffer}, &${section});`,
      argument: section,
      after: `mpi_unstage_(${buffer}, ${section}, ${Number(parameter.intent !== "in")}, code, request);`,
    };
  }
  if (parameters[at + 2]?.type === "Datatype" && count.endsWith("count")) {
    return {
      before:
        `struct typed ${section} = {*(int *)${count}, *(MPI_Datatype *)${type}}; ${count} = &${section}.count; ` +
        `${type} = &${section}.type; if (!code) code = mpi_retype_(${call}, ${buffer}, &${section});`,
      argument: `start_of(${buffer})`,
      after: `if (${section}.is_made) host_Type_free(&${section}.type);`,
    };
  }
  const isRange = parameters.some((one) => one.name === "size");
  return { argument: `start_of(${buffer})`, before: isRange ? `code = mpi_need_contiguous_(${call}, ${buffer});` : "" };
}

function define(procedure: Procedure, symbol: string, statements: readonly string[]): string {
  const head = `WEAK ${procedure.result ? typeInC(procedure.result) : "void"} ${symbol}`;
  return `${head}(${parametersInC(procedure).join(", ") || "void"}) {\n  ${statements.join("\n  ")}\n}`;
}

function refuse(procedure: Procedure, prefix: string): string[] {
  const call = refusal(prefix + procedure.name);
  return [procedure.result ? `return ${call};` : `report(${call}, ierror);`];
}

function bodyOf(procedure: Procedure, takesSections: boolean): string[] {
  if (procedure.home === "unsupported") return refuse(procedure, "MPI_");
  const passings = procedure.parameters.map((one) =>
    (takesSections && one.type === "buffer" ? passSection : pass)(one, procedure),
  );
  const target = procedure.target.replace(/_[gs]et_attr$/, "$&_f");
  const args = passings.map(({ argument }) => argument);
  const call = callOf({ ...procedure, target }, args);
  if (procedure.result) return [`return ${call};`];
  return [
    "int code = MPI_SUCCESS;",
    ...passings.flatMap(({ before }) => before || []),
    `if (!code) code = ${call};`,
    ...passings.flatMap(({ after }) => after ?? []),
    "report(code, ierror);",
  ];
}

/** guest/mpi/fortran/local.c has these. */
const HANDWRITTEN = ["Buffer_detach", "Grequest_start"];

function functionsOf(procedure: Procedure): string[] {
  const external = externalName(procedure.name);
  const profiled = define(procedure, `p${external}`, refuse(procedure, "PMPI_"));
  if (HANDWRITTEN.includes(procedure.name)) return [profiled];
  const labels = MODULES.flatMap((module) => bindingLabel(procedure, module) ?? []);
  const bound = keepsBuffer(procedure) ? labels.shift() : undefined;
  return [
    profiled,
    define(procedure, external, bodyOf(procedure, false)),
    ...(bound ? [define(procedure, bound, bodyOf(procedure, true))] : []),
    ...labels.map((label) => `ALIAS(${label}, ${bound ?? external});`),
  ];
}

export const fortranCalls = (): string =>
  ['#include "fortran/binding.h"', ...PROCEDURES.flatMap(functionsOf), ""].join("\n");
