import { parseArgs } from "node:util";

/** A command of the command line. It resolves to the exit code. */
export type Command = (args: string[]) => Promise<number>;

/** A mistake in how a command was called. It is printed without a stack, and the exit code is 2. */
export class UsageError extends Error {}

/** Thrown to print a command's help in place of running it. */
export class Help extends Error {}

export interface CommandFlag {
  /** What the help calls the flag's value. A flag without one is a switch. */
  readonly value?: string;
  readonly short?: string;
  /** The environment variable that stands in for the flag. */
  readonly env?: string;
  readonly help: string;
}

export type FlagValues<F> = { [Name in keyof F]?: F[Name] extends { value: string } ? string : boolean };

/** With `untilOperand`, flags end at the first operand: all that follows is a program's own. */
export function parseFlags<F extends Record<string, CommandFlag>>(
  args: string[],
  flags: F,
  untilOperand: boolean,
  help: string,
): { values: FlagValues<F>; operands: string[] } {
  const all: Record<string, CommandFlag> = { ...flags, help: { short: "h", help: "" } };
  const options = Object.fromEntries(
    Object.entries(all).map(([name, { value, short }]) => [
      name,
      { type: value === undefined ? "boolean" : "string", ...(short && { short }) } as const,
    ]),
  );
  const values: Record<string, string | boolean> = {};
  for (const [name, { env }] of Object.entries(flags)) if (env && process.env[env]) values[name] = process.env[env];
  const operands: string[] = [];
  // MPI's spelling, which would otherwise be `-n p`.
  const spelt = args.map((arg) => (Object.hasOwn(all, "images") ? arg.replace(/^--?np(?=$|[=\d])/, "-n") : arg));
  for (const token of parseArgs({ args: spelt, options, strict: false, allowPositionals: true, tokens: true }).tokens) {
    if (token.kind === "positional") {
      operands.push(...args.slice(token.index, untilOperand ? undefined : token.index + 1));
      if (untilOperand) break;
    } else if (token.kind === "option") {
      const { name, rawName, inlineValue } = token;
      const typed = spelt[token.index].replace(/=.*/s, "");
      const right = spellingOf(typed, all);
      // Only a short flag with its value, such as `-n4`, is not the name of a flag.
      if (right === undefined ? !Object.hasOwn(all, name) || !inlineValue : right !== typed) {
        throw new UsageError(`unknown option ${typed}${right === undefined ? "" : `; did you mean ${right}?`}`);
      }
      const wanted = all[name].value;
      // parseArgs takes the "=" of `-n=4` for part of the value.
      const value = inlineValue && !rawName.startsWith("--") ? token.value.replace(/^=/, "") : token.value;
      if (wanted === undefined && value !== undefined) throw new UsageError(`${rawName} takes no value`);
      if (wanted !== undefined && (value === undefined || (!inlineValue && /^-[-a-z]/i.test(value)))) {
        const hint = value === undefined ? "" : `; if that is ${value}, write --${name}=${value}`;
        throw new UsageError(`${rawName} needs a value: ${wanted}${hint}`);
      }
      values[name] = value ?? true;
    }
  }
  if (values.help) throw new Help(help);
  return { values: values as FlagValues<F>, operands };
}

/** The flag that `typed` names, whatever its dashes and capitals. */
function spellingOf(typed: string, flags: Record<string, CommandFlag>): string | undefined {
  const word = typed.replace(/^-+/, "").replaceAll("_", "-").toLowerCase();
  if (Object.hasOwn(flags, word)) return `--${word}`;
  return Object.values(flags).some(({ short }) => short === word) ? `-${word}` : undefined;
}

/** The flags as lines of a help text. */
export function describeFlags(flags: Record<string, CommandFlag>): string {
  return Object.entries(flags)
    .map(([name, { value, short, env, help }]) => {
      const spelling = `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`;
      return `  ${spelling.padEnd(26)}${help}${env ? ` [${env}]` : ""}`;
    })
    .join("\n");
}

/** A number, unless the flag was not given. */
type Parsed<Text> = Text extends string ? number : undefined;

export function parseInteger<T extends string | undefined>(name: string, text: T, least: number, most: number) {
  if (text === undefined) return undefined as Parsed<T>;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text) as Parsed<T>;
  throw new UsageError(`${name} must be a whole number from ${least} to ${most}, not "${text}"`);
}

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Seconds, or a number with a unit, as milliseconds that a timer can hold. */
export function parseDuration(name: string, text: string | undefined, least = 1): number | undefined {
  if (text === undefined) return undefined;
  const match = /^(\d*\.?\d+)(ms|s|m|h)?$/.exec(text);
  const milliseconds = match === null ? NaN : Number(match[1]) * MILLISECONDS[match[2] ?? "s"];
  if (milliseconds >= least && milliseconds < 2 ** 31) return milliseconds;
  throw new UsageError(`${name} must be a time from ${least}ms to 596h, such as 30, 500ms or 5m, not "${text}"`);
}
