// The table of file descriptors, and the calls that work on any kind of them.

import { refuse } from "./errno.js";
import type { CheckedMemory, Fields } from "./memory.js";

export const enum FileType {
  Unknown,
  BlockDevice,
  CharacterDevice,
  Directory,
  RegularFile,
  Socket = 6,
  SymbolicLink,
}

export const enum Right {
  Read = 1 << 1,
  Seek = 1 << 2,
  Tell = 1 << 5,
  Write = 1 << 6,
  All = (1 << 30) - 1,
}

const APPEND = 1;
export const FILESTAT_BYTES = 64;

/** An open file. Several descriptors may share one. */
export interface OpenFile {
  readonly type: FileType;
  readonly rights: number;
  flags: number;
  /** Null for what cannot seek, such as a pipe. */
  position: number | null;
  /** Each of these two returns how many bytes it has moved. */
  read(into: Uint8Array[], at: number | null): number;
  write(from: Uint8Array[], at: number | null): number;
  /** A `filestat`. */
  stat(): Fields;
  close?(): void;
}

export class Descriptors {
  private readonly files = new Map<number, OpenFile>();

  /** `setFilesOpen` hears whether a file or a pipe is open for writing. */
  constructor(private readonly setFilesOpen?: (open: boolean) => void) {}

  find(fd: number): OpenFile | undefined {
    return this.files.get(fd);
  }

  get(fd: number): OpenFile {
    return this.find(fd) ?? refuse("EBADF");
  }

  /** Gives the lowest free number. */
  add(file: OpenFile): number {
    let fd = 0;
    while (this.files.has(fd)) fd++;
    this.files.set(fd, file);
    if (takesData(file)) this.setFilesOpen?.(true);
    return fd;
  }

  close(fd: number): void {
    const file = this.get(fd);
    this.files.delete(fd);
    const rest = [...this.files.values()];
    if (takesData(file)) this.setFilesOpen?.(rest.some(takesData));
    if (!rest.includes(file)) file.close?.();
  }

  renumber(fd: number, to: number): void {
    const file = this.get(fd);
    if (fd === to) return;
    if (this.files.has(to)) this.close(to);
    this.files.set(to, file).delete(fd);
  }
}

function takesData({ type, rights }: OpenFile): boolean {
  return (rights & Right.Write) !== 0 && type !== FileType.Directory && type !== FileType.CharacterDevice;
}

export function checkOffset(offset: bigint): number {
  return offset >= 0 && offset <= Number.MAX_SAFE_INTEGER ? Number(offset) : refuse("EINVAL");
}

export function descriptorCalls(table: Descriptors, memory: CheckedMemory) {
  const sizeOf = (file: OpenFile): bigint => BigInt(file.stat()[32]);
  const positionOf = (fd: number): bigint => BigInt(table.get(fd).position ?? refuse("ESPIPE"));

  /** Without an `offset`, it works at the file's position and moves that. */
  function transfer(way: "read" | "write", fd: number, list: number, count: number, result: number, offset?: bigint) {
    const file = table.get(fd);
    if (!(file.rights & (way === "read" ? Right.Read : Right.Write))) refuse("EBADF");
    if (offset !== undefined && file.position === null) refuse("ESPIPE");
    const start = offset === undefined ? file.position : checkOffset(offset);
    const appends = way === "write" && start !== null && (file.flags & APPEND) !== 0;
    const moved = memory.data(result, 4);
    const buffers = memory.buffers(list, count);
    const total = buffers.length === 0 ? 0 : file[way](buffers, appends ? Number(sizeOf(file)) : start);
    if (offset === undefined && start !== null) file.position = appends ? Number(sizeOf(file)) : start + total;
    moved.setUint32(0, total, true);
  }

  return {
    fd_read: (fd: number, list: number, count: number, result: number) => transfer("read", fd, list, count, result),
    fd_write: (fd: number, list: number, count: number, result: number) => transfer("write", fd, list, count, result),
    fd_pread: (fd: number, list: number, count: number, offset: bigint, result: number) =>
      transfer("read", fd, list, count, result, offset),
    fd_pwrite: (fd: number, list: number, count: number, offset: bigint, result: number) =>
      transfer("write", fd, list, count, result, offset),
    fd_tell: (fd: number, result: number) => memory.store(result, 8, [positionOf(fd)]),
    fd_seek(fd: number, offset: bigint, whence: number, result: number) {
      const [file, current] = [table.get(fd), positionOf(fd)];
      const from = whence === 2 ? sizeOf(file) : ([0n, current][whence] ?? refuse("EINVAL"));
      const position = checkOffset(from + offset);
      memory.store(result, 8, [BigInt(position)]);
      file.position = position;
    },
    fd_fdstat_get(fd: number, result: number) {
      const { type, flags, rights, position } = table.get(fd);
      const seeking = position === null ? Right.Seek | Right.Tell : 0;
      memory.store(result, 24, { 0: type | (flags << 16), 8: BigInt(rights & ~seeking), 16: BigInt(Right.All) });
    },
    fd_fdstat_set_flags: (fd: number, flags: number) => void (table.get(fd).flags = flags),
    fd_filestat_get: (fd: number, result: number) => memory.store(result, FILESTAT_BYTES, table.get(fd).stat()),
    fd_advise: (fd: number) => void table.get(fd),
    fd_close: (fd: number) => table.close(fd),
    fd_renumber: (fd: number, to: number) => table.renumber(fd, to),
  };
}
