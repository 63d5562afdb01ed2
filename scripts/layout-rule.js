// An ESLint rule that holds the source to its layout, which eslint.config.js gives. The plugins for this find cycles
// of files, not of folders.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join, posix, relative, sep } from "node:path";
import ts from "typescript";

const SOURCE = /\.[cm]?[jt]s$/;

/** Every module that a file names, with its place: in imports, exports, types, `import()` and `require()`. */
function importsIn(text) {
  const file = ts.createSourceFile("file.ts", text, ts.ScriptTarget.Latest);
  const found = [];
  (function visit(node) {
    const callee = ts.isCallExpression(node) ? node.expression.getText(file) : "";
    const name =
      node.moduleSpecifier ??
      (ts.isImportTypeNode(node) ? node.argument.literal : undefined) ??
      (callee === "import" || callee === "require" ? node.arguments[0] : undefined);
    if (name && ts.isStringLiteralLike(name)) found.push({ specifier: name.text, at: name.getStart(file) });
    ts.forEachChild(node, visit);
  })(file);
  return found;
}

/** The file that a specifier leads to. A package is none, nor is text that the build embeds, as in "../guest?files". */
function resolve(file, specifier) {
  return specifier.startsWith(".") && !specifier.includes("?") ? posix.join(posix.dirname(file), specifier) : undefined;
}

const parsed = new Map();

/** The files that a file on disk imports. */
function targetsOf(root, file) {
  const path = join(root, file);
  const { mtimeMs } = statSync(path);
  if (parsed.get(path)?.mtimeMs !== mtimeMs) {
    const targets = importsIn(readFileSync(path, "utf8")).flatMap(({ specifier }) => resolve(file, specifier) ?? []);
    parsed.set(path, { mtimeMs, targets });
  }
  return parsed.get(path).targets;
}

/**
 * The two folders that an import joins, just below the one that they have in common. A folder's own files count as one
 * more beside its sub-folders.
 */
function edgeOf(file, target) {
  const [from, to] = [file, target].map((path) => path.split("/").slice(0, -1));
  let common = 0;
  while (common < from.length && from[common] === to[common]) common++;
  const cut = (parts, length) => parts.slice(0, length).join("/");
  return { parent: cut(from, common), from: cut(from, common + 1), to: cut(to, common + 1) };
}

/** The imports that lead from `to` back to `from`, or undefined. */
function wayBack(edges, { parent, from, to }) {
  const ways = new Map([[to, []]]);
  for (const [folder, way] of ways) {
    for (const edge of edges) {
      if (edge.parent === parent && edge.from === folder && !ways.has(edge.to)) ways.set(edge.to, [...way, edge]);
    }
  }
  return ways.get(from);
}

/** `rows` lists folders; `nodeFiles` and `nodePackages` match what only Node can load. */
export function layoutRule({ rows, nodeFiles, nodePackages }) {
  const rowOf = (file) => rows.findLastIndex((row) => row.some((folder) => file.startsWith(`${folder}/`)));

  /** The imports within one row, as the files are on disk. */
  function edgesIn(root, row) {
    const inFolder = (folder) =>
      statSync(join(root, folder), { throwIfNoEntry: false })
        ? readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${name.replaceAll(sep, "/")}`)
        : [];
    const files = rows[row].flatMap(inFolder).filter((file) => SOURCE.test(file) && rowOf(file) === row);
    return files.flatMap((file) =>
      targetsOf(root, file)
        .filter((target) => rowOf(target) === row)
        .map((target) => ({ ...edgeOf(file, target), text: `${file} imports ${target}` })),
    );
  }

  function check(context) {
    const { cwd, filename, sourceCode } = context;
    const file = relative(cwd, filename).replaceAll(sep, "/");
    const row = rowOf(file);
    const complain = (at, messageId, data) => context.report({ loc: sourceCode.getLocFromIndex(at), messageId, data });
    if (row < 0) return complain(0, "unknown", { folder: posix.dirname(file) });
    let edges;
    for (const { specifier, at } of importsIn(sourceCode.text)) {
      const target = resolve(file, specifier);
      const needsNode = target ? nodeFiles.test(target) : isBuiltin(specifier) || nodePackages.test(specifier);
      if (needsNode && !nodeFiles.test(file)) complain(at, "node", { specifier });
      if (target === undefined || posix.dirname(target) === posix.dirname(file)) continue;
      const folder = posix.dirname(target);
      if (rowOf(target) < 0) complain(at, "unknown", { folder });
      else if (rowOf(target) > row) complain(at, "later", { folder });
      else if (rowOf(target) === row) {
        const way = wayBack((edges ??= edgesIn(cwd, row)), edgeOf(file, target));
        if (way) complain(at, "cycle", { way: way.map(({ text }) => text).join(", and ") });
      }
    }
  }

  const messages = {
    unknown: "{{folder}} is not in the layout of eslint.config.js.",
    later: "{{folder}} is in a later row of the layout.",
    cycle: "This import closes a cycle of folders: {{way}}.",
    node: "Only files named for Node may import {{specifier}}.",
  };
  return { meta: { type: "problem", messages }, create: (context) => ({ Program: () => check(context) }) };
}
