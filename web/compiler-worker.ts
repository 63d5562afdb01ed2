// Compiles AssemblyScript off the page's thread. The compiler is 3 MB to download, so this starts only on demand.

import asc from "assemblyscript/asc";
import sdk from "../guest/assemblyscript?files";
import { compileAssemblyScript } from "../host/wasm/assemblyscript.js";

onmessage = ({ data: { file, source } }: MessageEvent<{ file: string; source: string }>) => {
  const read = (path: string): string | null => (path === `./${file}` ? source : null);
  compileAssemblyScript(asc, { entry: file, read, sdk }).then((compiled) => postMessage(compiled), reportError);
};
postMessage("ready");
