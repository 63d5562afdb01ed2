// The working folder and its files, as WASI descriptors for a compiled program.

import * as fs from "node:fs";
import { join } from "node:path";
import { Fd, wasi } from "@bjorn3/browser_wasi_shim";

/** wasi-libc picks the longest name that fits a path, so absolute paths into the folder work too. */
export function workingFolder(): Fd[] {
  return [".", process.cwd()].map((name) => new Folder(process.cwd(), name));
}

/** Turns an error of the system into its WASI number. `otherwise` is the rest of that answer. */
function attempt<Answer>(action: () => Answer, otherwise: Answer): Answer & { ret: number } {
  try {
    return { ret: 0, ...action() };
  } catch (error) {
    const name = `ERRNO_${(error as NodeJS.ErrnoException).code?.slice(1)}`;
    return { ret: (wasi as unknown as Record<string, number>)[name] ?? wasi.ERRNO_IO, ...otherwise };
  }
}

function errnoOf(action: () => unknown): number {
  return attempt(() => (action(), {}), {}).ret;
}

function describe(stats: () => fs.BigIntStats): { ret: number; filestat: wasi.Filestat | null } {
  return attempt<{ filestat: wasi.Filestat | null }>(
    () => {
      const found = stats();
      const { ino, size, atimeNs: atim, mtimeNs: mtim, ctimeNs: ctim } = found;
      const kind = found.isDirectory() ? wasi.FILETYPE_DIRECTORY : wasi.FILETYPE_REGULAR_FILE;
      return { filestat: Object.assign(new wasi.Filestat(ino, kind, size), { atim, mtim, ctim }) };
    },
    { filestat: null },
  );
}

function withAllRights(kind: number, flags: number): { ret: number; fdstat: wasi.Fdstat } {
  const all = 2n ** 30n - 1n;
  return {
    ret: 0,
    fdstat: Object.assign(new wasi.Fdstat(kind, flags), { fs_rights_base: all, fs_rights_inherited: all }),
  };
}

class Folder extends Fd {
  constructor(
    private readonly path: string,
    private readonly name: string,
  ) {
    super();
  }

  override fd_prestat_get() {
    return { ret: 0, prestat: wasi.Prestat.dir(this.name) };
  }

  override fd_fdstat_get() {
    return withAllRights(wasi.FILETYPE_DIRECTORY, 0);
  }

  override path_open(_lookup: number, path: string, how: number, rights: bigint, _inherited: bigint, flags: number) {
    if (how & wasi.OFLAGS_DIRECTORY) return { ret: wasi.ERRNO_NOTSUP, fd_obj: null };
    const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = fs.constants;
    const [reads, writes] = [wasi.RIGHTS_FD_READ, wasi.RIGHTS_FD_WRITE].map((right) => (rights & BigInt(right)) !== 0n);
    const mode =
      (writes ? (reads ? O_RDWR : O_WRONLY) : O_RDONLY) |
      (how & wasi.OFLAGS_CREAT && O_CREAT) |
      (how & wasi.OFLAGS_EXCL && O_EXCL) |
      (how & wasi.OFLAGS_TRUNC && O_TRUNC) |
      (flags & wasi.FDFLAGS_APPEND && O_APPEND);
    const open = (): Fd => new File(fs.openSync(join(this.path, path), mode), flags);
    return attempt<{ fd_obj: Fd | null }>(() => ({ fd_obj: open() }), { fd_obj: null });
  }

  override path_filestat_get(_lookup: number, path: string) {
    return describe(() => fs.statSync(join(this.path, path), { bigint: true }));
  }

  override path_create_directory(path: string): number {
    return errnoOf(() => fs.mkdirSync(join(this.path, path)));
  }

  override path_remove_directory(path: string): number {
    return errnoOf(() => fs.rmdirSync(join(this.path, path)));
  }

  override path_unlink_file(path: string): number {
    return errnoOf(() => fs.unlinkSync(join(this.path, path)));
  }
}

/** Node cannot seek, so the position is kept here. */
class File extends Fd {
  private position = 0;

  constructor(
    private readonly fd: number,
    private readonly flags: number,
  ) {
    super();
  }

  override fd_fdstat_get() {
    return withAllRights(wasi.FILETYPE_REGULAR_FILE, this.flags);
  }

  override fd_filestat_get() {
    return describe(() => fs.fstatSync(this.fd, { bigint: true }));
  }

  override fd_filestat_set_size(size: bigint): number {
    return errnoOf(() => fs.ftruncateSync(this.fd, Number(size)));
  }

  override fd_pread(size: number, offset: bigint) {
    return attempt(
      () => {
        const buffer = new Uint8Array(size);
        return { data: buffer.subarray(0, fs.readSync(this.fd, buffer, 0, size, Number(offset))) };
      },
      { data: new Uint8Array(0) },
    );
  }

  override fd_pwrite(data: Uint8Array, offset: bigint) {
    return attempt(() => ({ nwritten: fs.writeSync(this.fd, data, 0, data.length, Number(offset)) }), { nwritten: 0 });
  }

  override fd_read(size: number) {
    const answer = this.fd_pread(size, BigInt(this.position));
    this.position += answer.data.length;
    return answer;
  }

  override fd_write(data: Uint8Array) {
    return attempt(
      () => {
        const appends = (this.flags & wasi.FDFLAGS_APPEND) !== 0;
        const nwritten = fs.writeSync(this.fd, data, 0, data.length, appends ? null : this.position);
        this.position = appends ? fs.fstatSync(this.fd).size : this.position + nwritten;
        return { nwritten };
      },
      { nwritten: 0 },
    );
  }

  override fd_seek(offset: bigint, whence: number) {
    let from = whence === wasi.WHENCE_CUR ? this.position : 0;
    if (whence === wasi.WHENCE_END) from = fs.fstatSync(this.fd).size;
    if (from + Number(offset) < 0) return { ret: wasi.ERRNO_INVAL, offset: 0n };
    this.position = from + Number(offset);
    return this.fd_tell();
  }

  override fd_tell() {
    return { ret: 0, offset: BigInt(this.position) };
  }

  override fd_sync(): number {
    return errnoOf(() => fs.fsyncSync(this.fd));
  }

  override fd_close(): number {
    return errnoOf(() => fs.closeSync(this.fd));
  }
}
