// The compiler names an import's module after the file that declares it.

export declare function args_sizes_get(count: usize, bytes: usize): i32;
export declare function args_get(pointers: usize, text: usize): i32;
export declare function environ_sizes_get(count: usize, bytes: usize): i32;
export declare function environ_get(pointers: usize, text: usize): i32;
export declare function clock_time_get(clock: i32, precision: i64, nanoseconds: usize): i32;
export declare function fd_write(descriptor: i32, vectors: usize, count: i32, written: usize): i32;
export declare function random_get(buffer: usize, bytes: usize): i32;
export declare function proc_exit(code: i32): void;
