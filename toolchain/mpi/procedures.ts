// The table of MPI's procedures, parsed for the generators.

import { ALIASES, CALLBACKS, HOSTED, LOCAL, RESULTS, TOOLS, UNSUPPORTED } from "./table.js";

export const HANDLES = ["Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Win"];

export interface Parameter {
  readonly name: string;
  /**
   * `int`, `logical`, `string`, or a type of MPI without its prefix. Or else one of these:
   * `buffer`, data of any type; `index`, which Fortran counts from 1; `weight`, whose array may be MPI_UNWEIGHTED;
   * `triplet`, three ints; `attribute`, a pointer in C and an integer in Fortran; `pointer`, an address that MPI gives;
   * `strings` and `lists` of strings; and `argc` and `argv`, which only C has.
   */
  readonly type: string;
  readonly intent: "in" | "out" | "inout";
  readonly isArray: boolean;
}

export interface Procedure {
  /** Without `MPI_`. */
  readonly name: string;
  readonly parameters: readonly Parameter[];
  /** The type of the result, if that is not an error code. */
  readonly result?: string;
  readonly home: "host" | "guest" | "unsupported" | "program";
  /** The procedure that does the work: this one, unless it is an alias. */
  readonly target: string;
}

const IMPLIED_TYPES: readonly [RegExp, string][] = [
  [/buf$|^(buffer|base|location)$|_addr$/, "buffer"],
  [/^comm(\d|_old|_cart|_graph|_dist_graph)$|comm$/, "Comm"],
  [/types?$/, "Datatype"],
  [/group\d?$/, "Group"],
  [/info(_used)?$/, "Info"],
  [/requests?$/, "Request"],
  [/status(es)?$/, "Status"],
  [/^errhandler$/, "Errhandler"],
  [/^fh$/, "File"],
  [/^message$/, "Message"],
  [/^op$/, "Op"],
  [/^win$/, "Win"],
  [/^flag$/, "logical"],
  [/name$|^(string|datarep)$/, "string"],
  [/weights$/, "weight"],
  [/^(attribute_val|extra_state)/, "attribute"],
  [/^baseptr$/, "pointer"],
  [/^argc$/, "argc"],
  [/^argv$/, "argv"],
];

function parseParameter(text: string): Parameter {
  const [, intent = "in", name, type, brackets] = /^(?:(out|inout) )?(\w+)(?::(\w+))?(\[\])?$/.exec(text)!;
  return {
    name,
    type: type ?? IMPLIED_TYPES.find(([pattern]) => pattern.test(name))?.[1] ?? "int",
    intent: intent as Parameter["intent"],
    isArray: brackets !== undefined || name.startsWith("array_of_"),
  };
}

function parse(table: typeof HOSTED, home: Procedure["home"]): Procedure[] {
  return Object.entries(table).map(([name, list]) => {
    const parameters = list === "" ? [] : list.split(", ").map(parseParameter);
    return { name, parameters, result: RESULTS[name], home, target: name };
  });
}

const originals = [...parse(HOSTED, "host"), ...parse(LOCAL, "guest"), ...parse(UNSUPPORTED, "unsupported")];

/** What both C and Fortran have. */
export const PROCEDURES: readonly Procedure[] = [
  ...originals,
  ...Object.entries(ALIASES).map(([name, target]) => ({ ...originals.find((one) => one.name === target)!, name })),
];
export const TOOL_PROCEDURES: readonly Procedure[] = parse(TOOLS, "unsupported");
export const CALLBACK_TYPES: readonly Procedure[] = parse(CALLBACKS, "program");

export const isCallback = (type: string): boolean => type in CALLBACKS;
