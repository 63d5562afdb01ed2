// The Linux system calls that Node lacks. This is the only use of `koffi`, which is optional.

import { createRequire } from "node:module";
import { getSystemErrorName } from "node:util";

const SYS_FUTEX: Partial<Record<string, number>> = { x64: 202, arm64: 98, riscv64: 98, loong64: 98 };
const [FUTEX_WAIT, FUTEX_WAKE] = [0, 1];
const MFD_CLOEXEC = 1;
const PROT_NONE = 0;
const PROT_READ_WRITE = 3;
const MAP_SHARED_FIXED = 0x11;
const MAP_PRIVATE_FIXED_ANONYMOUS = 0x32;
const MAP_SHARED_FIXED_ANONYMOUS_NORESERVE = 0x4031;
const MREMAP_MAYMOVE_FIXED = 3;
const MADV_REMOVE = 9;
const FIONREAD = 0x541b;
const ETIMEDOUT = 110;

/** The part of its interface that is used here, so that the project also builds without it. */
interface Koffi {
  load(library: null): { func(prototype: string): (...args: unknown[]) => number | bigint };
  address(view: ArrayBufferView): bigint;
  errno(): number;
}

export type Syscalls = ReturnType<typeof bindSyscalls>;

/** Throws an error that says why, where they cannot be had. */
export function bindSyscalls() {
  const sysFutex = process.platform === "linux" ? SYS_FUTEX[process.arch] : undefined;
  if (sysFutex === undefined) throw new Error(`it needs 64-bit Linux, and this is ${process.platform} ${process.arch}`);
  const koffi = loadKoffi();
  const libc = koffi.load(null);
  const memfdCreate = libc.func("int memfd_create(const char *name, int flags)");
  const mmap = libc.func("long mmap(void *address, size_t bytes, int protection, int flags, int fd, long offset)");
  const mremap = libc.func("long mremap(void *address, size_t bytes, size_t wanted, int flags, void *target)");
  const madvise = libc.func("int madvise(void *address, size_t bytes, int advice)");
  const mprotect = libc.func("int mprotect(void *address, size_t bytes, int protection)");
  const mincore = libc.func("int mincore(void *address, size_t bytes, void *resident)");
  const getpagesize = libc.func("int getpagesize()");
  const futex = libc.func("long syscall(long number, void *word, long op, long value, void *timeout)");
  const ioctl = libc.func("int ioctl(int fd, unsigned long request, void *result)");
  const count = new Int32Array(new ArrayBuffer(4));
  const timespec = new BigInt64Array(new ArrayBuffer(16));

  const checked = (call: string, result: number | bigint): number => {
    if (result === -1) throw new Error(`${call} failed with ${getSystemErrorName(-koffi.errno())}`);
    return Number(result);
  };
  return {
    pageBytes: Number(getpagesize()),
    addressOf: (view: ArrayBufferView): bigint => koffi.address(view),
    createFile: (name: string): number => checked("memfd_create", memfdCreate(name, MFD_CLOEXEC)),
    map: (pages: Uint8Array, fd: number, offset: number): number =>
      checked("mmap", mmap(pages, pages.length, PROT_READ_WRITE, MAP_SHARED_FIXED, fd, offset)),
    /** Puts untouched pages of this process's own in the place of a file's. */
    unmap: (pages: Uint8Array): number =>
      checked("mmap", mmap(pages, pages.length, PROT_READ_WRITE, MAP_PRIVATE_FIXED_ANONYMOUS, -1, 0)),
    /** Puts untouched pages that `alias` can show elsewhere in the place of private ones. */
    share: (pages: Uint8Array): boolean =>
      mmap(pages, pages.length, PROT_READ_WRITE, MAP_SHARED_FIXED_ANONYMOUS_NORESERVE, -1, 0) !== -1,
    /** With an old size of 0, mremap maps shared pages a second time. */
    alias: (alias: Uint8Array, original: Uint8Array): boolean =>
      mremap(original, 0, original.length, MREMAP_MAYMOVE_FIXED, alias) !== -1,
    remove: (pages: Uint8Array): boolean => madvise(pages, pages.length, MADV_REMOVE) === 0,
    /** Forbids every access, and returns whether it could. */
    protect: (pages: Uint8Array): boolean => mprotect(pages, pages.length, PROT_NONE) === 0,
    /** Sets the lowest bit of a byte for each page that is in RAM. */
    residency: (pages: Uint8Array, into: Uint8Array): boolean => mincore(pages, pages.length, into) === 0,
    /** For less than a second. True if the time ran out. */
    futexWait(word: Int32Array, value: number, milliseconds: number): boolean {
      timespec[1] = BigInt(Math.ceil(milliseconds * 1e6));
      return futex(sysFutex, word, FUTEX_WAIT, value, timespec) === -1 && koffi.errno() === ETIMEDOUT;
    },
    /** How many bytes a read of the socket would find. */
    arrived: (fd: number): number => (ioctl(fd, FIONREAD, count) === 0 ? count[0] : 0),
    futexWake: (word: Int32Array): void => void futex(sysFutex, word, FUTEX_WAKE, 1, null),
  };
}

function loadKoffi(): Koffi {
  try {
    return createRequire(import.meta.url)("koffi");
  } catch (cause) {
    const reason = (cause as Error).message.split("\n")[0];
    throw new Error(`it needs the optional package koffi, which does not load (${reason})`, { cause });
  }
}
