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
