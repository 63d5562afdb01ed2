/** The build puts a file's text in place of such an import. */
declare module "*?text" {
  const text: string;
  export default text;
}

/** The same, for the text of a script that is bundled from this file. */
declare module "*?bundle" {
  const text: string;
  export default text;
}

/** The same, for the texts of a folder's TypeScript files, by their paths inside it. */
declare module "*?files" {
  const texts: Record<string, string>;
  export default texts;
}

/** The same, for a file of declarations, all that it imports, and the standard library of a worker. */
declare module "*?declarations" {
  const texts: Record<string, string>;
  export default texts;
}

// Sucrase keeps the types of these modules in another folder.
declare module "sucrase/dist/esm/parser/index.js" {
  export * from "sucrase/dist/types/parser/index.js";
}
declare module "sucrase/dist/esm/parser/tokenizer/types.js" {
  export * from "sucrase/dist/types/parser/tokenizer/types.js";
}
