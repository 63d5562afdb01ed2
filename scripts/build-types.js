// Builds dist/types: the declarations of the public names, and of the types that those mention.
import { createRequire } from "node:module";
import { join } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const ts = createRequire(import.meta.url)("typescript");
const ENTRIES = ["host/node/index", "host/browser/index"];
const LIBRARIES = ["es2022", "esnext.disposable"].map((name) => `/// <reference lib="${name}" />\n`).join("");
const GLOBALS = `
// These merge with Node's or the DOM's, and let a project that has neither compile.
declare global {
    interface URL {}
    interface AbortSignal {}
}
`;

/** Resolves to the files to write into `folder`: one for each entry, and one with what they share. */
export async function bundleTypes(root, folder) {
  const emitted = join(root, "build/types");
  const values = emit(root, emitted);
  const input = Object.fromEntries(ENTRIES.map((entry) => [entry, join(emitted, `${entry}.d.ts`)]));
  const bundle = await rollup({ input, plugins: [dts()] });
  const names = { entryFileNames: "[name].d.ts", chunkFileNames: "api.d.ts", minifyInternalExports: false };
  return (await bundle.generate(names)).output.map(({ fileName, code, isEntry }) => {
    const text = code.replace(/^\/\/\/ <reference .*\n/gm, "");
    return { path: join(folder, fileName), text: isEntry ? markTypes(text, values) : LIBRARIES + text + GLOBALS };
  });
}

/** Writes a file of declarations for each source. Gives the names that the entries export as values. */
function emit(root, outDir) {
  const { config } = ts.readConfigFile(join(root, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
  const entries = ENTRIES.map((entry) => join(root, `${entry}.ts`));
  // `npm run typecheck` does the checking.
  const program = ts.createProgram(entries, { ...options, outDir, emitDeclarationOnly: true, noCheck: true });
  const { diagnostics } = program.emit(undefined, undefined, undefined, true, { afterDeclarations: [hidePrivate] });
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost(options)));
  const checker = program.getTypeChecker();
  const namespaceOf = (entry) => checker.getTypeOfSymbol(checker.getSymbolAtLocation(program.getSourceFile(entry)));
  return entries.flatMap((entry) => namespaceOf(entry).getProperties()).map(({ name }) => name);
}

/** Leaves `#private` for a class's private members, so that no other object passes for an instance. */
function hidePrivate(context) {
  const { factory } = context;
  const isPrivate = (member) => member.name && ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private;
  const visit = (node) => {
    if (!ts.isClassDeclaration(node) || !node.members.some(isPrivate)) return node;
    const kept = node.members.filter((member) => !isPrivate(member) && member.name?.text !== "#private");
    const members = [
      factory.createPropertyDeclaration(undefined, factory.createPrivateIdentifier("#private")),
      ...kept,
    ];
    return factory.updateClassDeclaration(
      node,
      node.modifiers,
      node.name,
      node.typeParameters,
      node.heritageClauses,
      members,
    );
  };
  return (file) => ts.visitEachChild(file, visit, context);
}

/** Rollup exports as a value each class that an entry exports only as a type. */
function markTypes(text, values) {
  const mark = (item) => (values.includes(item.split(" ").at(-1)) ? item : `type ${item}`);
  return text.replace(/(?<=^export \{ ).*(?= \})/gm, (list) => list.split(", ").map(mark).join(", "));
}
