// What an instrumented Wasm module tells its hook.

export const enum Touch {
  // These have an address and a number of bytes.
  Read,
  Write,
  /** An atomic load of a flag. */
  Flag,
  /** These come before the program's own atomic store or update, and after its update. */
  Raise,
  Updated,
  /** OpenSHMEM's fence. */
  Fence,
  /** A function that has variables in its frame moves the stack pointer. It has that, and the place. */
  Frame,
  // These have the arguments of a watched function. An answer other than 0 makes the last three return at once.
  Malloc,
  Calloc,
  Realloc,
  AlignedAlloc,
  Free,
  /** Fortran's library describes a coarray. */
  Declare,
  /** Fortran's library names bytes that are its alone, and that each coarray statement uses. */
  Scratch,
  /** An allocator returns the address that the hook answers. */
  Allocated,
}

/** A power of two above every `Touch`. A slot is an instruction's own number times this, plus its `Touch`. */
export const TOUCHES = 16;

/** The words in which one of the user's loads or stores follows its own accesses, with no call of the hook. */
export const enum RunCell {
  /** The address that it expects, and how far each access moves that. */
  Next,
  Stride,
  /** Once `Next` has come to `RowEnd` it may go on at `NextRow`, and those two then move by `RowStride`. */
  RowEnd,
  NextRow,
  RowStride,
  /** At the end of a row, once `NextRow` has come to `PlaneEnd`, it may go on at `NextPlane`. */
  PlaneEnd,
  NextPlane,
  PlaneStride,
  Count,
}

/** The functions of guest/libc/src/borrowing.c and guest/fortran/caf whose calls the checker hears. */
export const WATCHED = new Map<string, { touch: Touch; parameters: number }>([
  ["__wrap_malloc", { touch: Touch.Malloc, parameters: 1 }],
  ["__wrap_calloc", { touch: Touch.Calloc, parameters: 2 }],
  ["__wrap_realloc", { touch: Touch.Realloc, parameters: 2 }],
  ["__wrap_aligned_alloc", { touch: Touch.AlignedAlloc, parameters: 2 }],
  ["__wrap_free", { touch: Touch.Free, parameters: 1 }],
  ["coarray_declare_", { touch: Touch.Declare, parameters: 1 }],
  ["coarray_scratch_", { touch: Touch.Scratch, parameters: 2 }],
]);
