// Static libraries, in the format of `ar`. They have no index, which the linker does not need.

import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";

const [MAGIC, THIN_MAGIC] = ["!<arch>\n", "!<thin>\n"];
const HEADER_BYTES = 60;
/** The name of the member that holds the names of more than 15 bytes. */
const LONG_NAMES = "//";

interface Member {
  readonly name: string;
  readonly bytes: Buffer;
}

const startsWith = (bytes: Buffer, magic: string): boolean => bytes.toString("latin1", 0, magic.length) === magic;

/** The objects in an archive; any other file is its own only member. */
export function* membersOf(path: string): Generator<Member> {
  const file = readFileSync(path);
  const isThin = startsWith(file, THIN_MAGIC);
  if (!isThin && !startsWith(file, MAGIC)) return yield { name: basename(path), bytes: file };
  let names = "";
  for (let at = MAGIC.length; at + HEADER_BYTES <= file.length; at += at % 2) {
    const header = file.toString("latin1", at, (at += HEADER_BYTES));
    const [field, size] = [header.slice(0, 16).trim(), parseInt(header.slice(48))];
    const isObject = !/^\/(\/|SYM64\/)?$/.test(field);
    // A thin archive has only the paths of its objects.
    const bytes = isThin && isObject ? undefined : file.subarray(at, (at += size));
    if (field === LONG_NAMES) names = bytes!.toString("latin1");
    if (!isObject) continue;
    const listed = field.startsWith("/") ? names.slice(Number(field.slice(1))).split("\n", 1)[0] : field;
    const name = Buffer.from(listed.replace(/\/$/, ""), "latin1").toString();
    yield { name: basename(name), bytes: bytes ?? readFileSync(resolve(dirname(path), name)) };
  }
}

/** Whether an object or a library holds machine code of the host, or is one of its linker's scripts. */
export function isForHost(path: string): boolean {
  const [first] = membersOf(path);
  return first !== undefined && (startsWith(first.bytes, "\x7fELF") || /\b(GROUP|INPUT) ?\(/.test(textOf(first.bytes)));
}

const textOf = (bytes: Buffer): string => (bytes[0] === 0 ? "" : bytes.toString("latin1", 0, 1024));

/** `inputs` are objects, and archives whose members are taken over. */
export function writeArchive(path: string, inputs: readonly string[]): void {
  writeMembers(
    path,
    inputs.flatMap((input) => [...membersOf(input)]),
  );
}

export function writeMembers(path: string, objects: readonly Member[]): void {
  const entry = (name: string, bytes: Buffer): Buffer[] => {
    const header = `${name.padEnd(16)}${"0".padEnd(12)}0     0     644     ${String(bytes.length).padEnd(10)}\`\n`;
    return [Buffer.from(header), bytes, Buffer.from(bytes.length % 2 === 0 ? "" : "\n")];
  };
  let names = "";
  const members = objects.flatMap(({ name, bytes }) => {
    const offset = Buffer.byteLength(names);
    names += `${name}/\n`;
    return entry(`/${offset}`, bytes);
  });
  writeFileSync(path, Buffer.concat([Buffer.from(MAGIC), ...entry(LONG_NAMES, Buffer.from(names)), ...members]));
}
