// What the transport needs of an operating system in order to share memory between the processes of a host.

import type { Futex } from "./futex.js";

/** A process of this host. Its start time tells it from a later one with the same id. */
export interface ProcessId {
  readonly pid: number;
  readonly started: string;
}

/** The file that holds the images of one process, as another process finds it. */
export interface MemoryFile extends ProcessId {
  readonly descriptor: number;
  readonly inode: string;
}

/** Puts the files of a domain, the processes that share memory, in place of this process's own pages. */
export interface Mapper {
  /** By process; only the domain's are there. */
  readonly files: readonly (MemoryFile | null)[];
  /** `pages` starts on a page, and from now on shows the file of `process` from `offset` on. */
  map(pages: Uint8Array, process: number, offset: number): void;
  /** Bytes from the start of `buffer` to its first whole page. */
  padding(buffer: SharedArrayBuffer): number;
}

/** What each thread uses once the memory is mapped. */
export interface MappedCalls extends Futex {
  /** True once no thread of the process can run another instruction of its own. */
  isDead(process: ProcessId): boolean;
  kill(process: ProcessId): void;
  /** Zeroes mapped pages by giving them back, and returns true; unless all are in RAM, where stores are quicker. */
  discard(pages: Uint8Array): boolean;
  /** Gives mapped pages back. Every process then reads them as zeros. */
  remove(pages: Uint8Array): void;
}
