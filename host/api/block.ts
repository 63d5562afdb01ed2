import { blockStart } from "../../transport/memory/placement.js";
import { checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";

/** Shares `n` items among `parts`, and gives the range of one part. The first parts take the extra items. */
export function block(n: number, parts: number, index: number): [start: number, stop: number] {
  begin("block");
  checkInteger(n, "the number of items", 0);
  checkInteger(parts, "the number of parts", 1);
  checkInteger(index, "the part", 0);
  if (index >= parts) fail("INVALID_ARGUMENT", `there is no part ${index} of ${parts}`);
  return [blockStart(n, parts, index), blockStart(n, parts, index + 1)];
}
