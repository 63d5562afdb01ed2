/** The build puts a file's text in place of such an import. */
declare module "*?text" {
  const text: string;
  export default text;
}

/** The build gives the text of a script that it bundles from the file. */
declare module "*?bundle" {
  const text: string;
  export default text;
}

/** The build gives the texts of a folder's TypeScript files, by their paths inside it. */
declare module "*?files" {
  const texts: Record<string, string>;
  export default texts;
}

/** The build gives the texts of a file of declarations, of all that it imports, and of a worker's standard library. */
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
