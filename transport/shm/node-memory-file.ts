// A process keeps its images in a file that has no name, and so ends with the last process that uses it. Others open
// it through /proc, which Linux allows only to the same user.

import {
  closeSync,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  openSync,
  readFileSync,
  readlinkSync,
  statSync,
} from "node:fs";
import { hostname } from "node:os";
import type { MappedCalls, Mapper, MemoryFile } from "./mapping.js";
import { identify, linuxCalls } from "./node-mapped-calls.js";
import { bindSyscalls } from "./node-syscalls.js";

/** Freed, these pages would go back to the allocator while other processes still write to them. */
const neverFreed: ArrayBufferLike[] = [];

/** Equal for the processes of one host. A network namespace of its own, as a container has, makes another host. */
export function hostIdentity(): string {
  try {
    return readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim() + readlinkSync("/proc/self/ns/net");
  } catch {
    return hostname();
  }
}

/** The constructor and `mapper` throw errors that say why memory cannot be shared. */
export class OwnMemoryFile {
  readonly file: MemoryFile;
  /** Equal for the processes of a host that can open each other's files. */
  readonly access: string;
  readonly calls: MappedCalls;
  private readonly syscalls = bindSyscalls();

  constructor() {
    if (readlinkSync("/proc/self") !== String(process.pid)) throw new Error("/proc belongs to another PID namespace");
    this.access = `user ${process.geteuid!()}:${process.getegid!()} in ${readlinkSync("/proc/self/ns/pid")}`;
    const descriptor = this.syscalls.createFile("coarray");
    fchmodSync(descriptor, 0o600);
    this.file = { ...identify(process.pid), descriptor, inode: String(fstatSync(descriptor, { bigint: true }).ino) };
    this.calls = linuxCalls(this.syscalls);
  }

  mapper(files: Mapper["files"]): Mapper {
    const { syscalls, file: own } = this;
    const page = BigInt(syscalls.pageBytes);
    return {
      files,
      padding: (buffer) => Number((page - (syscalls.addressOf(new Uint8Array(buffer)) % page)) % page),
      map(pages, process, offset) {
        const descriptor = openFile(files[process]!);
        try {
          const end = offset + pages.length;
          if (files[process]!.pid === own.pid && fstatSync(descriptor).size < end) ftruncateSync(descriptor, end);
          neverFreed.push(pages.buffer);
          syscalls.map(pages, descriptor, offset);
        } finally {
          closeSync(descriptor);
        }
      },
    };
  }

  /** Once the others have mapped the file, or never will. Nobody can open it after this. */
  close(): void {
    closeSync(this.file.descriptor);
  }
}

function openFile({ pid, descriptor, inode }: MemoryFile): number {
  const path = `/proc/${pid}/fd/${descriptor}`;
  const isOffered =
    readlinkSync(path).startsWith("/memfd:coarray") && `${statSync(path, { bigint: true }).ino}` === inode;
  if (!isOffered) throw new Error(`${path} is not the memory that was offered`);
  return openSync(path, "r+");
}
