// A board that the caller of a job shares with the processes that it starts. It is a file with no name, which each
// child inherits, together with a pipe by which its images wake the caller.

import { closeSync, ftruncateSync } from "node:fs";
import type { Readable } from "node:stream";
import { linuxCalls } from "../../transport/shm/node-mapped-calls.js";
import { bindSyscalls, type Syscalls } from "../../transport/shm/node-syscalls.js";
import { roundUp } from "../../transport/shm/process-memory.js";
import { Board } from "../serve/board.js";
import type { Watching } from "../serve/call-writer.js";
import type { SharedBoard } from "../serve/dispatcher.js";
import { watching } from "./event-loop.js";

/** A child's descriptors after the standard three and the IPC channel. */
export const [BOARD_DESCRIPTOR, DOORBELL_DESCRIPTOR] = [4, 5];

/** Both reserve memory, so they are made once for all the jobs of this thread. */
let syscalls: Syscalls | undefined;
let callersWatching: Watching | undefined;

export class CallersBoard implements SharedBoard {
  readonly board: Board;
  readonly watching: Watching | undefined;
  readonly descriptor: number;
  onRing: (() => void) | undefined;
  private readonly pages: Uint8Array;

  /** Undefined where memory cannot be shared. Calls then go through the control connections. */
  static create(images: number): CallersBoard | undefined {
    try {
      return new CallersBoard(images);
    } catch {
      return undefined;
    }
  }

  private constructor(images: number) {
    syscalls ??= bindSyscalls();
    this.watching = callersWatching ??= watching(new WebAssembly.Memory({ initial: 0, maximum: 0 }));
    this.descriptor = syscalls.createFile("coarray-calls");
    try {
      ftruncateSync(this.descriptor, roundUp(Board.bytes(images), syscalls.pageBytes));
      [this.board, this.pages] = map(this.descriptor, images);
    } catch (error) {
      closeSync(this.descriptor);
      throw error;
    }
  }

  /** Takes this end of a child's doorbell. It ends with the child. */
  listenTo(doorbell: Readable): void {
    doorbell.on("data", () => this.onRing?.()).on("error", () => undefined);
  }

  /** Freed while they show the file, the pages would go back to the allocator with other processes still able to write. */
  close(): void {
    this.onRing = undefined;
    syscalls!.unmap(this.pages);
    closeSync(this.descriptor);
  }
}

/** For a child, which keeps the board until it ends. */
export function inheritBoard(images: number): Board {
  const [board] = map(BOARD_DESCRIPTOR, images);
  closeSync(BOARD_DESCRIPTOR);
  return board;
}

function map(descriptor: number, count: number): [Board, pages: Uint8Array] {
  const { pageBytes, addressOf, map } = (syscalls ??= bindSyscalls());
  const bytes = roundUp(Board.bytes(count), pageBytes);
  const buffer = new SharedArrayBuffer(bytes + pageBytes);
  const offset = Number(BigInt.asUintN(64, -addressOf(new Uint8Array(buffer))) % BigInt(pageBytes));
  const pages = new Uint8Array(buffer, offset, bytes);
  map(pages, descriptor, 0);
  return [new Board({ buffer, offset, first: 0, count, doorbell: DOORBELL_DESCRIPTOR }, linuxCalls(syscalls)), pages];
}
