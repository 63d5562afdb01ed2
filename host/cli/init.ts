import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { isFile, mayBeCommonJs, readJson } from "../node/resolve.js";
import { parseFlags, UsageError } from "./command.js";

const HOME = fileURLToPath(new URL("..", import.meta.url));

const HELP = `Usage: coarray init [FOLDER]

Writes a starter project into FOLDER (default: the current one). It overwrites nothing: a package.json, tsconfig.json
or .gitignore that is there is kept, and if the program is there, nothing is written. The program is main.ts, or main.mts
in a CommonJS project that has its own tsconfig.json.`;

const PROGRAM = `import { init } from "coarray";

// Every image runs this program.
const world = await init();
const { image, size } = world;

// A coarray: each image has its own part, and can reach the parts of the others.
const inbox = world.allocate("i32", 1);

// Put this image's number into the part of its right-hand neighbour, and wait until all have done so.
inbox.on((image + 1) % size).set(0, image);
world.sync();
console.log(\`image \${image} of \${size} heard from image \${inbox.at(0)}\`);

const total = world.sum(inbox.at(0));
if (image === 0) console.log(\`the numbers add up to \${total}\`);
`;

/** Whether `tsc` will find Node's types after `npm install`. It fails if it is told to use them, and does not. */
function hasNodeTypes(folder: string): boolean {
  const manifest = join(folder, "package.json");
  if (!existsSync(manifest) || readFileSync(manifest, "utf8").includes('"@types/node"')) return true;
  return createRequire(manifest)
    .resolve.paths("@types/node")!
    .some((modules) => existsSync(join(modules, "@types/node")));
}

/** A project's own settings may make a .ts file CommonJS, which has no top-level await. */
function programName(folder: string): string {
  const configured = ["package.json", "tsconfig.json"].every((name) => existsSync(join(folder, name)));
  return configured && mayBeCommonJs(join(folder, "main.ts")) ? "main.mts" : "main.ts";
}

/** The package may be in no registry. A new project gets it from where this copy came, or else links to this copy. */
function sourceOfPackage(folder: string): string {
  const project = resolve(HOME, "../..");
  const installed = basename(dirname(HOME)) === "node_modules" && isFile(join(project, "package.json"));
  const manifest = installed ? readJson(join(project, "package.json")) : {};
  const source: string = { ...manifest.dependencies, ...manifest.devDependencies }.coarray ?? "file:";
  if (!source.startsWith("file:")) return source;
  const tarball = resolve(project, source.slice("file:".length));
  return `file:${relative(folder, isFile(tarball) ? tarball : HOME).replaceAll(sep, "/")}`;
}

function starterFiles(folder: string, main: string): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const name = basename(folder).toLowerCase();
  return {
    [main]: PROGRAM,
    "package.json": json({
      name: name.replace(/[^a-z\d.-]+/g, "-").replace(/^[.-]+/, "") || "app",
      private: true,
      type: "module",
      scripts: { start: "coarray run -n 4 main.ts" },
      dependencies: { coarray: sourceOfPackage(folder) },
      devDependencies: { "@types/node": "^20" },
    }),
    "tsconfig.json": json({
      compilerOptions: {
        target: "ESNext",
        // As `coarray run` loads TypeScript, whatever the package's type.
        module: "ESNext",
        moduleResolution: "Bundler",
        customConditions: ["node"],
        types: hasNodeTypes(folder) ? ["node"] : undefined,
        strict: true,
        noEmit: true,
      },
    }),
    ".gitignore": "node_modules\n*.cpuprofile\n",
  };
}

export async function init(args: string[]): Promise<number> {
  const { operands } = parseFlags(args, {}, false, HELP);
  if (operands.length > 1) throw new UsageError("init takes one folder");
  const [folder = "."] = operands;
  const main = programName(resolve(folder));
  const taken = ["main.ts", main].map((name) => join(folder, name)).find(existsSync);
  if (taken !== undefined) throw new Error(`${taken} exists already; nothing was written`);
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(starterFiles(resolve(folder), main))) {
    const path = join(folder, name);
    const kept = existsSync(path);
    if (!kept) writeFileSync(path, text, { flag: "wx" });
    console.log(`${kept ? "kept " : "wrote"} ${path}`);
  }
  console.log(`\nNext:\n${folder === "." ? "" : `  cd ${folder}\n`}  npm install\n  npx coarray run -n 4 ${main}`);
  return 0;
}
