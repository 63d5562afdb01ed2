import { toSourceLines } from "../job/modules.js";
import { RUNTIME_NAME, type Modules } from "./messages.js";

/** A stack in terms of the program's source, without the runtime's frames. */
export function cleanStack(stack: string, modules?: Modules): string {
  const own = stack.split("\n").filter((line) => !line.includes(`${RUNTIME_NAME}:`) && !line.includes(location.href));
  const named = own.join("\n").replace(/blob:\S+(?=:\d+:\d+)/g, (url) => modules?.names.get(url) ?? url);
  return modules === undefined ? named : toSourceLines(named, modules.maps);
}

/** What a report calls the module at `url`. */
export function nameFile(url: string): string {
  return /^(blob|data):/.test(url) ? "program" : url.replace(/[?#].*/, "").replace(/.*\//, "");
}
