// What guest-access.ts imports. The name of this file is that of the imports' module.

export declare const image: i32;
export declare const images: i32;
/** The program's own part of the memory. */
export declare const ownStart: usize;
export declare const ownEnd: usize;
/** The addresses of the table, and of a word that is set once any image has failed. */
export declare const table: usize;
export declare const failures: usize;
/** Whether every image is in reach, and a flush need be no more than the kernels' fence. */
export declare const completesAtOnce: i32;

/** These try to enter something in the table, and return whether they have. */
export declare function admit(image: i32, address: usize, bytes: usize): bool;
export declare function admitLocks(image: i32): bool;

// The imports of the ABI, as JavaScript has them. `update` is `atomic`, which is a keyword here.
export declare function put(image: i32, remote: usize, local: usize, bytes: usize, notify: usize, stat: usize): void;
export declare function get(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): void;
export declare function start_get(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): void;
export declare function put_section(image: i32, remote: usize, local: usize, notify: usize, stat: usize): void;
export declare function get_section(image: i32, remote: usize, local: usize, stat: usize): void;
export declare function flush(image: i32, stat: usize): void;
export declare function update(
  image: i32,
  remote: usize,
  type: i32,
  op: i32,
  value: usize,
  expected: usize,
  old: usize,
  stat: usize,
): void;
