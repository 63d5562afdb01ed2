// What a compiled program relies on. An import never changes, and version 1 gains none: see docs/abi.md.

export const WASI_MODULE = "wasi_snapshot_preview1";

/** How many parameters each import of `coarray_v1` takes. All are i32. */
export const PARAMETERS = {
  this_image: 1,
  num_images: 1,
  image_status: 2,
  translate_image: 3,
  heap_start: 0,
  heap_size: 0,
  allocate: 4,
  deallocate: 2,
  allocation_size: 1,
  image_index: 4,
  cosubscripts: 4,
  put: 6,
  get: 5,
  start_get: 5,
  put_section: 5,
  get_section: 4,
  accumulate: 7,
  atomic: 8,
  flush: 2,
  sync_team: 2,
  sync_images: 4,
  wait_change: 4,
  event_post: 3,
  event_wait: 3,
  event_query: 2,
  lock: 3,
  try_lock: 3,
  unlock: 3,
  critical: 2,
  end_critical: 2,
  reduce: 7,
  reduce_with: 8,
  broadcast: 5,
  all_gather: 5,
  form_team: 4,
  free_team: 2,
  change_team: 2,
  end_team: 1,
  current_team: 0,
  parent_team: 1,
  team_number: 1,
  sibling_images: 4,
  error_message: 2,
  stop: 0,
  error_stop: 3,
  fail_image: 0,
  abort: 2,
  name_block: 8,
} as const;

/** The same for `coarray_v2`. */
export const PARAMETERS_V2 = {
  team_of: 3,
  reduce_into: 7,
  broadcast_into: 6,
  collect: 5,
  all_to_all: 8,
  resize: 3,
  exit_all: 2,
  allocate_local: 1,
  deallocate_local: 1,
  time_zone: 4,
  run_command: 6,
  matrix_product: 8,
  withhold_failures: 0,
  reveal_failures: 0,
} as const;

export const ALL_PARAMETERS = { ...PARAMETERS, ...PARAMETERS_V2 };

export type ImportName = keyof typeof ALL_PARAMETERS;
export type Imports = Record<ImportName, (...parameters: number[]) => number | void>;

/** The imports that return an i32. */
export const WITH_RESULT: readonly ImportName[] = [
  "this_image",
  "num_images",
  "image_status",
  "translate_image",
  "heap_start",
  "heap_size",
  "allocate",
  "allocation_size",
  "image_index",
  "event_query",
  "try_lock",
  "form_team",
  "current_team",
  "parent_team",
  "team_number",
  "sibling_images",
  "error_message",
  "team_of",
  "allocate_local",
  "run_command",
];

/** The error code that each stat value stands for. The last stands for any other. */
export const STAT_CODES: readonly string[] = [
  "OK",
  "STOPPED_IMAGE",
  "FAILED_IMAGE",
  "LOCKED",
  "LOCKED_OTHER_IMAGE",
  "UNLOCKED",
  "UNLOCKED_FAILED_IMAGE",
  "OUT_OF_MEMORY",
  "INVALID_ARGUMENT",
  "INVALID_IMAGE",
  "OUT_OF_BOUNDS",
  "SHAPE_MISMATCH",
  "USE_AFTER_FREE",
  "COLLECTIVE_MISMATCH",
  "OTHER_ERROR",
];
