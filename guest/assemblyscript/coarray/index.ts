// What `import ... from "coarray"` gives an AssemblyScript program. See docs/compiled/assemblyscript.md.

export { Atomic } from "./atomic";
export { AllocateOptions, Coarray, LocalArray, allocateLocal, deref } from "./coarray";
export { Stat, block, errorStop, failImage, flush, stop } from "./job";
export { Section } from "./section";
export { Subscript, all, index, range } from "./subscript";
export { CoEvent, CoLock } from "./sync";
export { Team, init } from "./team";
export { View } from "./view";
