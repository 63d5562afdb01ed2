// Seeded projects whose modules print the order in which they run, and all that they see of each other.

import { pick, seeded } from "../transport/mover-model.js";

const ES = { es: true };
const manifest = (fields) => JSON.stringify({ main: "index.js", ...fields });
/** A package's files, from its text in either format. */
const PACKAGES = {
  plain: ({ commonJs }) => ({ "package.json": manifest(), "index.js": commonJs }),
  transpiled: ({ commonJs, name }) => ({
    "package.json": manifest(),
    "index.js": `${commonJs} exports.__esModule = true; exports.default = "${name}'s default";`,
  }),
  es: ({ es }) => ({ "package.json": manifest({ type: "module" }), "index.js": es }),
  dual: ({ es, commonJs }) => ({
    "package.json": manifest({ exports: { import: "./index.mjs", require: "./index.cjs" } }),
    "index.mjs": es,
    "index.cjs": commonJs,
  }),
};

/**
 * The kinds of project. `own` has the syntax of each extension; `runsAsEs` matches the files that are ES modules to tsx.
 * A program of the last kind awaits in its .ts files, which tsx cannot run: it must mean what it does without that.
 */
export const FAMILIES = {
  "an ES package": {
    type: "module",
    own: { ts: ES, mts: ES, js: ES, mjs: ES, cts: ES, cjs: {} },
    packages: Object.keys(PACKAGES),
    runsAsEs: /\.m?[jt]s$|^(es|dual)/,
  },
  "a CommonJS package": {
    type: "commonjs",
    own: { ts: ES, tsx: ES, mts: ES, cts: ES, js: {}, cjs: {} },
    packages: ["plain", "transpiled", "dual"],
  },
  "a package with no type, and top-level await": {
    own: { ts: ES, tsx: ES, cts: ES, js: {}, cjs: {} },
    packages: ["plain", "transpiled"],
    runsAsEs: /\.tsx?$/,
    beyondTsx: true,
  },
};

/** Gives the project's files, and the same for tsx. The program is main.ts. */
export function moduleGraph({ type, own, packages, runsAsEs = /^$/, beyondTsx }, seed) {
  const random = seeded(seed);
  const modules = Array.from({ length: 14 }, (_, k) => {
    const kind = k > 0 && random(4) === 0 ? pick(random, packages) : undefined;
    if (kind !== undefined) return { name: kind + k, kind, isEs: runsAsEs.test(kind) };
    const ending = k === 0 ? "ts" : pick(random, Object.keys(own));
    const stem = k === 0 ? "main" : pick(random, [`m${k}`, `lib/m${k}`, `m${k}/index`]);
    return { name: `${stem}.${ending}`, stem, ending, syntax: own[ending], isEs: runsAsEs.test(`.${ending}`) };
  });

  function specifier(from, { name, kind, stem, ending }) {
    if (kind !== undefined) return name;
    const up = from.name.includes("/") ? "../" : "./";
    if (!/tsx?$/.test(from.ending)) return up + name;
    const spellings = [up + name, up + name.replace(/tsx?$/, "js")];
    if (/^tsx?$/.test(ending)) spellings.push(up + stem.replace("/index", ""), `@/${stem}`);
    return pick(random, spellings);
  }

  function textOf(module, at) {
    const { name, ending, syntax, isEs } = module;
    const [head, early, late] = [[], [], []];
    modules.forEach((target, k) => {
      // tsx runs an ES module a second time if it is required.
      if (k === at || k === 0 || (target.isEs && !isEs) || random(at === 0 ? 2 : k > at ? 4 : 14) !== 0) return;
      const [path, x] = [JSON.stringify(specifier(module, target)), `x${k}`];
      // An ES module has a copy of what CommonJS exports, where tsx without the await has the exports themselves.
      const count = beyondTsx && isEs && !target.isEs ? "0" : `${x}.count`;
      if (!syntax.es) head.push(`const ${x} = require(${path});`);
      else if (random(2) === 0) head.push(`import * as ${x} from ${path};`);
      else {
        head.push(`import { name as n${k}, count as c${k}, bump as b${k}, look as l${k} } from ${path};`);
        early.push(`const ${x} = { get name() { return n${k}; }, get count() { return c${k}; },
          bump: () => b${k}(), look: (seen) => l${k}(seen) };`);
      }
      late.push(`${x}.bump(); console.log("${name} sees", ${x}.name, ${count}); ${x}.look(seen);`);
      if (!syntax.es || random(2) === 0) return;
      head.push(`import d${k} from ${path};`);
      late.push(`console.log("${name} has the default", typeof d${k} === "string" ? d${k} : "in " + d${k}?.default);`);
    });
    if (/tsx?$/.test(ending)) early.push(`enum Kind { One = 1 } const one: number = Kind.One;`);
    if (isEs && random(4) === 0) early.push("AWAIT");
    const look = `(seen) { if (seen.has("${name}")) return; seen.add("${name}"); ${late.join("\n")} }`;
    const body = bodyOf(name, look)[syntax.es ? "es" : "commonJs"];
    return [...head, ...early, body, at === 0 ? `${isEs ? "AWAIT" : ""} look(new Set());` : ""].join("\n");
  }

  const files = {
    "package.json": JSON.stringify({ type }),
    "tsconfig.json": JSON.stringify({ compilerOptions: { paths: { "@/*": ["./*"] } } }),
  };
  modules.forEach((module, k) => {
    const { name, kind } = module;
    if (kind === undefined) return void (files[name] = textOf(module, k));
    const texts = PACKAGES[kind]({ name, ...bodyOf(name, "() {}") });
    for (const [file, text] of Object.entries(texts)) files[`node_modules/${name}/${file}`] = text;
  });
  const awaiting = (text) =>
    Object.fromEntries(Object.entries(files).map(([name, it]) => [name, it.replaceAll("AWAIT", text)]));
  // Awaiting changes the order in which modules run, unless only the last one does it.
  if (beyondTsx) return [{ ...awaiting(""), "main.ts": awaiting("await 0;")["main.ts"] }, awaiting("")];
  return [awaiting("await 0;"), awaiting("await 0;")];
}

function bodyOf(name, look) {
  const log = (format) => `console.log("${name} runs, written as ${format}");`;
  return {
    es: `${log("an ES module")} export const name = "${name}"; export let count = 0; export default "${name}'s default";
      export function bump() { count++; } export function look${look}`,
    commonJs: `${log("CommonJS")} exports.name = "${name}"; exports.count = 0;
      exports.bump = () => exports.count++; exports.look = function ${look};`,
  };
}
