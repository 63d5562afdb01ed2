import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseFlags, UsageError } from "./command.js";

declare const COARRAY_VERSION: string;

const HELP = `Usage: coarray init [FOLDER]

Writes a starter project into FOLDER (default: the current one). It overwrites nothing: a package.json, tsconfig.json
or .gitignore that is there is kept, and if main.ts is there, nothing is written.`;

const PROGRAM = `import { init } from "coarray";

// Every image runs this program.
const world = await init();
const { image, size } = world;

// A coarray: each image has its own part, and can reach the parts of the others.
const inbox = world.allocate("i32", 1);

// Put this image's number into the part of its right-hand neighbour, and wait until all have done so.
inbox.on((image + 1) % size).set(0, image);
world.sync();
console.log(\`image \${image} of \${size} heard from image \${inbox.local[0]}\`);

const total = world.sum(inbox.local[0]);
if (image === 0) console.log(\`the numbers add up to \${total}\`);
`;

function starterFiles(folder: string): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const name = basename(folder).toLowerCase();
  return {
    "main.ts": PROGRAM,
    "package.json": json({
      name: name.replace(/[^a-z\d.-]+/g, "-").replace(/^[.-]+/, "") || "app",
      private: true,
      type: "module",
      scripts: { start: "coarray run -n 4 main.ts" },
      dependencies: { coarray: `^${COARRAY_VERSION}` },
      devDependencies: { "@types/node": "^20" },
    }),
    "tsconfig.json": json({
      compilerOptions: { target: "ESNext", module: "NodeNext", types: ["node"], strict: true, noEmit: true },
    }),
    ".gitignore": "node_modules\n*.cpuprofile\n",
  };
}

export async function init(args: string[]): Promise<number> {
  const { operands } = parseFlags(args, {}, false, HELP);
  if (operands.length > 1) throw new UsageError("init takes one folder");
  const [folder = "."] = operands;
  if (existsSync(join(folder, "main.ts"))) {
    throw new Error(`${join(folder, "main.ts")} exists already; nothing was written`);
  }
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(starterFiles(resolve(folder)))) {
    const path = join(folder, name);
    const kept = existsSync(path);
    if (!kept) writeFileSync(path, text, { flag: "wx" });
    console.log(`${kept ? "kept " : "wrote"} ${path}`);
  }
  console.log(`\nNext:\n${folder === "." ? "" : `  cd ${folder}\n`}  npm install\n  npx coarray run -n 4 main.ts`);
  return 0;
}
