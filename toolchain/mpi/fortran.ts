// Generates what Fortran programs compile against: mpif.h, and the modules mpi and mpi_f08.

import { CONSTANTS } from "./constants.js";
import { bindingLabel, keepsBuffer, MODULES, parametersInFortran, type FortranModule } from "./fortran-calls.js";
import { CALLBACK_TYPES, HANDLES, isCallback, PROCEDURES, type Parameter, type Procedure } from "./procedures.js";

/** A handle or a status has a derived type in mpi_f08, and is integers elsewhere. */
type FortranBinding = FortranModule | "mpif.h";

const STATUS_SIZE = 8;

/** What only Fortran has, or has with another value. */
const INTEGERS = {
  STATUS_SIZE,
  SOURCE: 1,
  TAG: 2,
  ERROR: 3,
  INTEGER_KIND: 4,
  ADDRESS_KIND: 4,
  OFFSET_KIND: 8,
  COUNT_KIND: 8,
};

const SIMPLE_TYPES: Record<string, string> = {
  double: "double precision",
  logical: "logical",
  Offset: "integer(8)",
  Count: "integer(8)",
  ...Object.fromEntries(["string", "strings", "lists"].map((type) => [type, "character(*)"])),
};

const hasDerivedType = (type: string): boolean => HANDLES.includes(type) || type === "Status";

function constants(binding: FortranBinding): string[] {
  const parameter = (type: string, name: string, value: unknown): string[] =>
    binding === "mpif.h"
      ? [`${type} MPI_${name}`, `parameter (MPI_${name}=${value})`]
      : [`${type}, parameter :: MPI_${name} = ${value}`];
  return [
    ...CONSTANTS.flatMap(({ name, value, handle }) =>
      handle && binding === "mpi_f08"
        ? parameter(`type(MPI_${handle})`, name, `MPI_${handle}(${value})`)
        : parameter("integer", name, value),
    ),
    ...Object.entries(INTEGERS).flatMap(([name, value]) => parameter("integer", name, value)),
    ...parameter("integer(8)", "DISPLACEMENT_CURRENT", -1),
    ...parameter("logical", "SUBARRAYS_SUPPORTED", `.${binding !== "mpif.h"}.`),
    ...parameter("logical", "ASYNC_PROTECTS_NONBLOCKING", `.${binding !== "mpif.h"}.`),
  ];
}

/** MPI knows these variables by their addresses. guest/mpi/c/internal.h has the same block. */
function specialVariables(binding: FortranBinding): string[] {
  const [status, statuses] =
    binding === "mpi_f08"
      ? ["type(MPI_Status) MPI_STATUS_IGNORE", "type(MPI_Status) MPI_STATUSES_IGNORE(1)"]
      : [`integer MPI_STATUS_IGNORE(${STATUS_SIZE})`, `integer MPI_STATUSES_IGNORE(${STATUS_SIZE},1)`];
  const integers = ["BOTTOM", "IN_PLACE", "UNWEIGHTED(1)", "WEIGHTS_EMPTY(1)", "ERRCODES_IGNORE(1)"];
  const declarations = [status, statuses, ...integers.map((name) => `integer MPI_${name}`)];
  return [
    ...declarations.flatMap((line) => [line, `common /coarray_mpi/ ${/ (\w+)/.exec(line)![1]}`]),
    "character MPI_ARGV_NULL(1), MPI_ARGVS_NULL(1,1)",
    "common /coarray_mpi_argv/ MPI_ARGV_NULL, MPI_ARGVS_NULL",
  ];
}

function predefinedCallbacks(binding: FortranBinding): string[] {
  const typed = ["Comm", "Type", "Win"].flatMap((kind) => [
    [`${kind}_NULL_COPY_FN`, `${kind}_copy_attr_function`],
    [`${kind}_DUP_FN`, `${kind}_copy_attr_function`],
    [`${kind}_NULL_DELETE_FN`, `${kind}_delete_attr_function`],
  ]);
  typed.push(["CONVERSION_FN_NULL", "Datarep_conversion_function"]);
  if (binding === "mpi_f08") return typed.map(([name, type]) => `procedure(MPI_${type}) :: MPI_${name}`);
  const names = [...typed.map(([name]) => name.toUpperCase()), "NULL_COPY_FN", "DUP_FN", "NULL_DELETE_FN"];
  return names.map((name) => `external MPI_${name}`);
}

/** A statement for each line, which suits fixed form and free form alike. */
export function includeFile(): string {
  const functions = PROCEDURES.filter(({ result }) => result).flatMap(({ name, result }) =>
    [`MPI_${name}`, `PMPI_${name}`].flatMap((full) => [
      `${SIMPLE_TYPES[result!] ?? "integer"} ${full}`,
      `external ${full}`,
    ]),
  );
  const statements = [constants, specialVariables, predefinedCallbacks].flatMap((part) => part("mpif.h"));
  return ["! MPI 3.1 for coarray.", ...[...statements, ...functions].map((line) => `      ${line}`), ""].join("\n");
}

function declareBuffer({ name, intent }: Parameter, procedure: Procedure): string[] {
  if (procedure.home === "program") return [`type(c_ptr), value :: ${name}`];
  const attributes = intent === "in" ? ", intent(in)" : "";
  // TARGET tells the optimiser that later calls may use the buffer.
  if (keepsBuffer(procedure)) return [`type(*), target, asynchronous${attributes} :: ${name}(..)`];
  return [unchecked(name), `type(*)${attributes} :: ${name}(*)`];
}

const unchecked = (name: string): string => `!GCC$ ATTRIBUTES NO_ARG_CHECK :: ${name}`;

function declare(parameter: Parameter, procedure: Procedure, module: FortranModule): string[] {
  const { name, type, intent, isArray } = parameter;
  const isModern = module === "mpi_f08";
  if (type === "buffer") return declareBuffer(parameter, procedure);
  if (isCallback(type)) return [isModern ? `procedure(MPI_${type}) :: ${name}` : `external ${name}`];
  // In the older module it may be an integer or a c_ptr, or for MPI_Buffer_detach the buffer itself.
  if (type === "pointer") return isModern ? [`type(c_ptr) :: ${name}`] : [unchecked(name), `type(*) :: ${name}`];
  const bounds = [
    ...(type === "Status" && !isModern ? [STATUS_SIZE] : type === "triplet" ? [3] : type === "lists" ? ["count"] : []),
    ...(isArray || type === "strings" ? ["*"] : []),
  ];
  const base = isModern && hasDerivedType(type) ? `type(MPI_${type})` : (SIMPLE_TYPES[type] ?? "integer");
  // INTENT(OUT) would let the compiler discard a value that a call leaves as it is, as a failed search does.
  const isRead = intent === "in" || procedure.name === "Cancel";
  const attributes = procedure.home === "program" ? "" : isRead ? ", intent(in)" : ", intent(inout)";
  const isKept = procedure.name === "Comm_idup" && intent === "out";
  return [
    `${base}${attributes}${isKept ? ", target" : ""} :: ${name}${bounds.length > 0 ? `(${bounds.join(", ")})` : ""}`,
  ];
}

function interfaceOf(procedure: Procedure, module: FortranModule): string[] {
  const { name, result, home } = procedure;
  const parameters = parametersInFortran(procedure);
  const hasCode = home === "program" ? !/^User|errhandler/.test(name) : !result;
  const names = [...parameters.map((one) => one.name), ...(hasCode ? ["ierror"] : [])].join(", ");
  const label = home === "program" ? undefined : bindingLabel(procedure, module);
  const kind = result ? `${SIMPLE_TYPES[result] ?? "integer"} function` : "subroutine";
  return [
    `${kind} MPI_${name}(${names})${label ? ` bind(C, name="${label}")` : ""}`,
    "import",
    ...parameters.flatMap((one) => declare(one, procedure, module)),
    ...(hasCode ? [`integer${module === "mpi_f08" && home !== "program" ? ", optional" : ""} :: ierror`] : []),
    "end",
  ];
}

/** The procedures that only Fortran's modules have. */
function ownInterfaces(module: FortranModule): string[] {
  const ierror = `integer${module === "mpi_f08" ? ", optional" : ""} :: ierror`;
  const conversion = (name: string, from: string, to: string): string[] => [
    `subroutine MPI_Status_${name}(${from}, ${to}, ierror)`,
    "import",
    `integer :: f_status(${STATUS_SIZE})`,
    "type(MPI_Status) :: f08_status",
    `intent(in) :: ${from}`,
    ierror,
    "end",
  ];
  return [
    ...conversion("f2f08", "f_status", "f08_status"),
    ...conversion("f082f", "f08_status", "f_status"),
    `subroutine MPI_Sizeof(x, size, ierror) bind(C, name="${module}_sizeof_c")`,
    ...["type(*), intent(in) :: x(..)", "integer, intent(out) :: size", ierror, "end"],
    `subroutine MPI_F_sync_reg(buf) bind(C, name="${module}_f_sync_reg_c")`,
    ...["type(*), target, asynchronous :: buf(..)", "end"],
    ...["subroutine MPI_Pcontrol(level)", "integer, intent(in) :: level", "end"],
  ];
}

export function typesModule(): string {
  const operators = Object.entries({ equal: "==", unequal: "/=" });
  return [
    "module coarray_mpi_types",
    ...HANDLES.flatMap((handle) => [`type, bind(C) :: MPI_${handle}`, "integer :: MPI_VAL", "end type"]),
    "type, bind(C) :: MPI_Status",
    ...["integer :: MPI_SOURCE, MPI_TAG, MPI_ERROR", `integer, private :: internal(${STATUS_SIZE - 3})`, "end type"],
    ...operators.flatMap(([word, operator]) => {
      const names = HANDLES.map((handle) => `${word}_${handle}`).join(", ");
      return [`private :: ${names}`, `interface operator(${operator})`, `module procedure ${names}`, "end interface"];
    }),
    "contains",
    ...operators.flatMap(([word, operator]) =>
      HANDLES.flatMap((handle) => [
        `elemental logical function ${word}_${handle}(a, b)`,
        `type(MPI_${handle}), intent(in) :: a, b`,
        `${word}_${handle} = a%MPI_VAL ${operator} b%MPI_VAL`,
        "end function",
      ]),
    ),
    "end module\n",
  ].join("\n");
}

function moduleOf(module: FortranModule): string[] {
  const callbacks = module === "mpi_f08" ? CALLBACK_TYPES : [];
  return [
    `module ${module}`,
    "use coarray_mpi_types",
    "use, intrinsic :: iso_c_binding, only: c_ptr",
    "implicit none",
    "private :: c_ptr",
    ...constants(module),
    ...specialVariables(module),
    ...["abstract interface", ...callbacks.flatMap((one) => interfaceOf(one, module)), "end interface"],
    ...predefinedCallbacks(module),
    "interface",
    ...PROCEDURES.flatMap((one) => interfaceOf(one, module)),
    ...ownInterfaces(module),
    "end interface",
    "end module",
  ];
}

export const modules = (): string => [...MODULES.flatMap(moduleOf), ""].join("\n");
