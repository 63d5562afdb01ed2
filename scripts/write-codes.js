// Writes assembly/code-table.ts into the files that users compile against, which cannot import it from the package.
// Run `node scripts/write-codes.js` after a change to the table. A test fails until then.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

const inRepository = (path) => new URL(`../${path}`, import.meta.url);
const NOTICE = "Written by scripts/write-codes.js, from assembly/code-table.ts.";
const C_PREFIXES = { TypeCode: "COARRAY_", OpCode: "COARRAY_", AtomicOp: "COARRAY_ATOMIC_" };

/** The members of each enumeration, in order. */
export function readCodes() {
  const table = readFileSync(inRepository("assembly/code-table.ts"), "utf8");
  const enums = [...table.matchAll(/enum (\w+) \{(.*?)\}/gs)];
  return Object.fromEntries(enums.map(([, name, members]) => [name, members.match(/\w+/g)]));
}

function inC([name, members]) {
  const constants = members.map(
    (member) => C_PREFIXES[name] + member.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toUpperCase(),
  );
  const lines = `${constants.join(", ")} `.match(/\S.{0,110}(?= )/g);
  return `enum {\n${lines.map((line) => `  ${line}\n`).join("")}};\n`;
}

function inAssemblyScript([name, members]) {
  return `\nexport const enum ${name} {\n${members.map((member) => `  ${member},\n`).join("")}}\n`;
}

/** Each file, with the text that it should have. */
export function filesWithCodes() {
  const enums = Object.entries(readCodes());
  const header = inRepository("guest/shmem/include/coarray.h");
  const block = `// Types and operators. ${NOTICE}\n${enums.map(inC).join("")}// The end of the codes.\n`;
  return [
    [
      header,
      readFileSync(header, "utf8").replace(/\/\/ Types and operators\..*?\/\/ The end of the codes\.\n/s, block),
    ],
    [inRepository("guest/assemblyscript/coarray/codes.ts"), `// ${NOTICE}\n${enums.map(inAssemblyScript).join("")}`],
  ];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [file, text] of filesWithCodes()) writeFileSync(file, text);
}
