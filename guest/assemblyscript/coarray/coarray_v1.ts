// The imports of module `coarray_v1`. docs/reference/abi.md specifies them.
// The compiler names an import's module after the file that declares it.

export declare function this_image(team: i32): i32;
export declare function num_images(team: i32): i32;
export declare function image_status(team: i32, image: i32): i32;
export declare function translate_image(from: i32, image: i32, to: i32): i32;
export declare function allocate(team: i32, bytes: usize, alignment: usize, stat: usize): usize;
export declare function name_block(
  block: usize,
  name: usize,
  nameBytes: usize,
  type: i32,
  rank: i32,
  shape: usize,
  corank: i32,
  coshape: usize,
): void;
export declare function deallocate(block: usize, stat: usize): void;
export declare function put(image: i32, remote: usize, local: usize, bytes: usize, notify: usize, stat: usize): void;
export declare function get(image: i32, remote: usize, local: usize, bytes: usize, stat: usize): void;
export declare function put_section(image: i32, remote: usize, local: usize, notify: usize, stat: usize): void;
export declare function get_section(image: i32, remote: usize, local: usize, stat: usize): void;
export declare function accumulate(
  image: i32,
  remote: usize,
  local: usize,
  op: i32,
  fetched: usize,
  notify: usize,
  stat: usize,
): void;
export declare function atomic(
  image: i32,
  remote: usize,
  type: i32,
  op: i32,
  value: usize,
  expected: usize,
  old: usize,
  stat: usize,
): void;
export declare function flush(image: i32, stat: usize): void;
export declare function sync_team(team: i32, stat: usize): void;
export declare function sync_images(team: i32, images: usize, count: i32, stat: usize): void;
export declare function event_post(image: i32, event: usize, stat: usize): void;
export declare function event_wait(event: usize, count: i32, stat: usize): void;
export declare function event_query(event: usize, stat: usize): i32;
export declare function lock(image: i32, variable: usize, stat: usize): void;
export declare function try_lock(image: i32, variable: usize, stat: usize): i32;
export declare function unlock(image: i32, variable: usize, stat: usize): void;
export declare function critical(team: i32, stat: usize): void;
export declare function end_critical(team: i32, stat: usize): void;
export declare function reduce(team: i32, data: usize, count: usize, type: i32, op: i32, root: i32, stat: usize): void;
export declare function reduce_with(
  team: i32,
  data: usize,
  count: usize,
  size: usize,
  operation: usize,
  context: usize,
  root: i32,
  stat: usize,
): void;
export declare function broadcast(team: i32, data: usize, bytes: usize, root: i32, stat: usize): void;
export declare function all_gather(team: i32, into: usize, data: usize, bytes: usize, stat: usize): void;
export declare function form_team(parent: i32, number: i32, key: i32, stat: usize): i32;
export declare function free_team(team: i32, stat: usize): void;
export declare function change_team(team: i32, stat: usize): void;
export declare function end_team(stat: usize): void;
export declare function error_message(buffer: usize, capacity: usize): usize;
export declare function stop(): void;
export declare function error_stop(code: i32, message: usize, bytes: usize): void;
export declare function fail_image(): void;
export declare function abort(message: usize, bytes: usize): void;
