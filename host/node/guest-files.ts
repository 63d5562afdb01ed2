// The host's files, as WASI calls for a compiled program. This is no sandbox: paths lead where they would natively.

import * as fs from "node:fs";
import { isatty } from "node:tty";
import {
  checkOffset,
  FILESTAT_BYTES,
  FileType,
  Right,
  type Descriptors,
  type OpenFile,
} from "../wasm/wasi/descriptors.js";
import { refuse } from "../wasm/wasi/errno.js";
import type { WasiCalls } from "../wasm/wasi/index.js";
import { pack, type CheckedMemory, type Fields } from "../wasm/wasi/memory.js";

const { O_RDONLY, O_WRONLY, O_RDWR, O_NOFOLLOW, ...O } = fs.constants;
/** By bit, what `oflags` and `fdflags` ask for. */
const OPEN_FLAGS = [O.O_CREAT, O.O_DIRECTORY, O.O_EXCL, O.O_TRUNC];
const FILE_FLAGS = [O.O_APPEND, O.O_DSYNC, O.O_NONBLOCK, O.O_SYNC, O.O_SYNC];
const FOLLOW = 1;
const BIG = { bigint: true } as const;
const STREAMS = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

/** Node cannot seek, so the position is kept here. */
class HostFile implements OpenFile {
  readonly type: FileType;
  position: number | null;
  /** Of a folder: its entries as `dirent`s, when its listing began. */
  entries: Uint8Array[] = [];

  /** A pre-opened folder has no `opened` until it needs one, or each image would hold two of the host's descriptors. */
  constructor(
    private opened: number | null,
    readonly path: Buffer,
    readonly rights: number,
    public flags: number,
  ) {
    this.type = opened === null ? FileType.Directory : typeOf(fs.fstatSync(opened));
    this.position = this.type === FileType.Socket || isatty(opened ?? -1) ? null : 0;
  }

  get fd(): number {
    return (this.opened ??= fs.openSync(this.path, O_RDONLY));
  }

  read = (into: Uint8Array[], at: number | null) => fs.readvSync(this.fd, into, at ?? undefined);
  write = (from: Uint8Array[], at: number | null) => fs.writevSync(this.fd, from, at ?? undefined);
  stat = () => filestat(fs.fstatSync(this.fd, BIG));
  close = () => fs.closeSync(this.fd);
}

export function fileCalls(table: Descriptors, memory: CheckedMemory): WasiCalls {
  // wasi-libc takes the longest of these names that fits a path. Ours learns the working folder from the second.
  const cwd = Buffer.from(process.cwd());
  const preopened = new Map<OpenFile, Buffer>();
  for (const name of [Buffer.from("."), cwd]) {
    const folder = new HostFile(null, cwd, Right.All, 0);
    preopened.set(folder, name);
    table.add(folder);
  }
  const nameOf = (fd: number): Buffer => preopened.get(table.get(fd)) ?? refuse("EBADF");

  function file(fd: number): HostFile {
    const found = table.get(fd);
    return found instanceof HostFile ? found : refuse("EINVAL");
  }

  function text(pointer: number, length: number): Buffer {
    const bytes = Buffer.from(memory.bytes(pointer, length));
    return length === 0 ? refuse("ENOENT") : bytes.includes(0) ? refuse("EINVAL") : bytes;
  }

  /** The host's name for a guest's path. It is not normalised: `link/..` is the parent of the link's target. */
  function path(fd: number, pointer: number, length: number): Buffer {
    const name = text(pointer, length);
    if (name[0] === "/".charCodeAt(0)) return name;
    return table.get(fd).type === FileType.Directory ? inside(file(fd).path, name) : refuse("ENOTDIR");
  }

  /** /dev/stdout and /dev/fd/N mean the program's own descriptors, where it has them. */
  function alias(name: string): OpenFile | undefined {
    const found = table.find(Number(/^\/dev\/fd\/(\d+)$/.exec(name)?.[1] ?? STREAMS.indexOf(name)));
    return found && !preopened.has(found) ? found : undefined;
  }

  function open(name: Buffer, lookup: number, how: number, rights: number, flags: number): OpenFile {
    const access = rights & Right.Write ? (rights & Right.Read ? O_RDWR : O_WRONLY) : O_RDONLY;
    const chosen = [
      ...OPEN_FLAGS.filter((_, bit) => how & (1 << bit)),
      ...FILE_FLAGS.filter((_, bit) => flags & (1 << bit)),
    ];
    const fd = fs.openSync(
      name,
      chosen.reduce((a, b) => a | b, access | (lookup & FOLLOW ? 0 : O_NOFOLLOW)),
      // WASI has no modes, so this otherwise pointless pair of flags is how mkstemp asks for a private file.
      chosen.includes(O.O_EXCL) && !(lookup & FOLLOW) ? 0o600 : 0o666,
    );
    return new HostFile(fd, name, rights, flags);
  }

  type N = number;
  return {
    fd_prestat_get: (fd: N, result: N) => memory.store(result, 8, { 4: nameOf(fd).length }),
    fd_prestat_dir_name: (fd: N, into: N, room: N) =>
      room < nameOf(fd).length ? refuse("ENAMETOOLONG") : memory.bytes(into, room).set(nameOf(fd)),
    fd_sync: (fd: N) => fs.fsyncSync(file(fd).fd),
    fd_datasync: (fd: N) => fs.fdatasyncSync(file(fd).fd),
    fd_filestat_set_size: (fd: N, size: bigint) => fs.ftruncateSync(file(fd).fd, checkOffset(size)),
    fd_allocate(fd: N, offset: bigint, length: bigint) {
      const end = checkOffset(offset + length);
      if (end > fs.fstatSync(file(fd).fd).size) fs.ftruncateSync(file(fd).fd, end);
    },
    fd_filestat_set_times: (fd: N, ...times: Times) =>
      fs.futimesSync(file(fd).fd, ...seconds(fs.fstatSync(file(fd).fd), times)),
    fd_readdir(fd: N, pointer: N, room: N, cookie: bigint, result: N) {
      const [folder, into] = [file(fd), memory.bytes(pointer, room)];
      if (cookie === 0n) folder.entries = list(folder.path);
      let used = 0;
      for (let k = checkOffset(cookie); k < folder.entries.length && used < room; k++) {
        into.set(folder.entries[k].subarray(0, room - used), used);
        used += folder.entries[k].length;
      }
      memory.store(result, 4, [Math.min(used, room)]);
    },
    path_open(fd: N, lookup: N, at: N, length: N, how: N, rights: bigint, _inherited: bigint, flags: N, result: N) {
      const [name, into] = [path(fd, at, length), memory.data(result, 4)];
      const opened = alias(String(name)) ?? open(name, lookup, how, Number(rights & BigInt(Right.All)), flags);
      into.setUint32(0, table.add(opened), true);
    },
    path_filestat_get: (fd: N, lookup: N, at: N, length: N, result: N) =>
      memory.store(
        result,
        FILESTAT_BYTES,
        filestat((lookup & FOLLOW ? fs.statSync : fs.lstatSync)(path(fd, at, length), BIG)),
      ),
    path_filestat_set_times(fd: N, lookup: N, at: N, length: N, ...times: Times) {
      const [stat, set] = lookup & FOLLOW ? [fs.statSync, fs.utimesSync] : [fs.lstatSync, fs.lutimesSync];
      set(path(fd, at, length), ...seconds(stat(path(fd, at, length)), times));
    },
    path_create_directory: (fd: N, at: N, length: N) => fs.mkdirSync(path(fd, at, length)),
    path_remove_directory: (fd: N, at: N, length: N) => fs.rmdirSync(path(fd, at, length)),
    path_unlink_file: (fd: N, at: N, length: N) => fs.unlinkSync(path(fd, at, length)),
    path_rename: (fd: N, at: N, length: N, ...to: [N, N, N]) => fs.renameSync(path(fd, at, length), path(...to)),
    path_link: (fd: N, _lookup: N, at: N, length: N, ...to: [N, N, N]) =>
      fs.linkSync(path(fd, at, length), path(...to)),
    path_symlink: (at: N, length: N, ...to: [N, N, N]) => fs.symlinkSync(text(at, length), path(...to)),
    path_readlink(fd: N, at: N, length: N, into: N, room: N, result: N) {
      const target = fs.readlinkSync(path(fd, at, length), "buffer").subarray(0, room);
      memory.bytes(into, room).set(target);
      memory.store(result, 4, [target.length]);
    },
  };
}

function inside(folder: Buffer, name: Buffer): Buffer {
  return Buffer.concat([folder, Buffer.from("/"), name]);
}

function typeOf(stats: fs.Stats | fs.BigIntStats): FileType {
  if (stats.isFile()) return FileType.RegularFile;
  if (stats.isDirectory()) return FileType.Directory;
  if (stats.isSymbolicLink()) return FileType.SymbolicLink;
  if (stats.isCharacterDevice()) return FileType.CharacterDevice;
  // WASI has no type for a pipe, and the guest's S_ISFIFO tests for this one.
  return stats.isBlockDevice() ? FileType.BlockDevice : FileType.Socket;
}

function filestat(stats: fs.BigIntStats): Fields {
  const { dev, ino, nlink, size, atimeNs, mtimeNs, ctimeNs } = stats;
  return { 0: dev, 8: ino, 16: typeOf(stats), 24: nlink, 32: size, 40: atimeNs, 48: mtimeNs, 56: ctimeNs };
}

/** An entry that another process removes meanwhile is left out. */
function list(folder: Buffer): Uint8Array[] {
  const names = [Buffer.from("."), Buffer.from(".."), ...fs.readdirSync(folder, "buffer")];
  return names
    .map((name) => ({ name, stats: fs.lstatSync(inside(folder, name), { ...BIG, throwIfNoEntry: false })! }))
    .filter(({ stats }) => stats !== undefined)
    .map(({ name, stats }, k) =>
      Buffer.concat([pack(24, { 0: BigInt(k + 1), 8: stats.ino, 16: name.length, 20: typeOf(stats) }), name]),
    );
}

/** Two bits for each time say: take the given one, or take the present. With neither, it stays. */
type Times = [access: bigint, modification: bigint, which: number];

function seconds({ atimeMs, mtimeMs }: fs.Stats, [access, modification, which]: Times): [number, number] {
  const choose = (bits: number, given: bigint, old: number) =>
    (bits & 1 ? Number(given) / 1e6 : bits & 2 ? Date.now() : old) / 1e3;
  return [choose(which, access, atimeMs), choose(which >> 2, modification, mtimeMs)];
}
