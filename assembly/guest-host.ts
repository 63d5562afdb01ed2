// What the modules that lie over a compiled program's memory import. The name of this file is that of the imports' module.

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
/** Where the ports of all the images lie in this memory, and this image's among them; or 0. */
export declare const ports: usize;
export declare const port: usize;
/** How far an image's counts of SYNC IMAGES lie from its stripe locks: of those that came, and of those it has taken. */
export declare const pairs: usize;
export declare const consumed: usize;

/** The kernel of steps.ts. With a copy of its own, this module would take several times as long to compile. */
export declare function reduceStep(port: usize, cell: usize, step: i32, op: i32, type: i32, bytes: usize): void;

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

export declare function sync_team(team: i32, stat: usize): void;
export declare function sync_images(team: i32, list: usize, count: i32, stat: usize): void;
/** The rest of a `sync_images` whose signals have been sent. */
export declare function await_images(team: i32, list: usize, count: i32, stat: usize): void;
export declare function wait_change(watched: usize, seen: usize, bytes: i32, stat: usize): void;
export declare function event_post(image: i32, event: usize, stat: usize): void;
export declare function event_wait(event: usize, count: i32, stat: usize): void;
export declare function lock(image: i32, variable: usize, stat: usize): void;
export declare function unlock(image: i32, variable: usize, stat: usize): void;
export declare function reduce_into(
  team: i32,
  into: usize,
  data: usize,
  count: i32,
  type: i32,
  op: i32,
  stat: usize,
): void;
export declare function broadcast_into(team: i32, into: usize, data: usize, bytes: i32, root: i32, stat: usize): void;
