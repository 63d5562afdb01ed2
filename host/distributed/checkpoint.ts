// `save` and `load`. Only image 0 of the team opens the file, since the hosts may share none. The data passes through a
// buffer there, a piece at a time. Each owner moves its own elements: reading them would map them into image 0's process.

import { isBigInt, SIZE, type TypeCode } from "../../transport/memory/types.js";
import { GRANULE } from "../../transport/shm/process-memory.js";
import { sameNumbers } from "../../transport/copy/conform.js";
import { fail, hasCode, reentrant } from "../base/call.js";
import { product, rowMajorStrides, TYPE_NAMES } from "../base/elements.js";
import { CoarrayError, type ErrorCode } from "../base/errors.js";
import { show, showBytes } from "../base/phrases.js";
import { DATA, DONE, Signature } from "../collectives/signature.js";
import { isAborted, journal } from "../rma/abort.js";
import type { Segment } from "../rma/heap.js";
import type { FileReader, Files, FileWriter } from "../rma/host.js";
import { self } from "../rma/image.js";
import { reach } from "../rma/reference.js";
import { putFrom } from "../rma/transfer.js";
import { countsOf, inWhole, type Range } from "./decomposition.js";
import { encodeHeader, encodeNote, LONGEST_NOTE, readContents, swapBytes, type Contents } from "./npy.js";
import type { Storage } from "./storage.js";

/** The buffer holds two pieces, so that image 0 can work on one while the owners move the other. */
const BUFFER_BYTES = 2 ** 22;

/** How the file holds the elements. */
type Format = Pick<Contents, "type" | "columnMajor">;

export function save(storage: Storage, path: string, note: unknown): void {
  const { type, shape } = storage.decomposition;
  const passage = new Passage(storage, "save", path);
  let file: FileWriter | undefined;
  try {
    let trailer: Uint8Array;
    const format = passage.begin((files) => {
      trailer = encodeNote(reentrant(() => stringify(note)));
      if (trailer.length > LONGEST_NOTE) throw new Error(`the note takes more than ${showBytes(LONGEST_NOTE)}`);
      file = files.replace(path);
      file.write(encodeHeader(type, shape));
      return { type, columnMajor: false };
    });
    passage.move(format, true, (piece) => file!.write(piece));
    passage.end(() => (file!.write(trailer), file!.commit()));
  } finally {
    passage.close();
    file?.close();
  }
}

export function load(storage: Storage, path: string): unknown {
  const { type, shape } = storage.decomposition;
  const passage = new Passage(storage, "load", path);
  let file: FileReader | undefined;
  try {
    const contents = passage.begin((files) => {
      const found = readContents((file = files.open(path)));
      if (!sameNumbers(found.shape, shape)) {
        throw new CoarrayError("SHAPE_MISMATCH", `it has shape ${show(found.shape)}, and the array ${show(shape)}`);
      }
      if (isBigInt(found.type) !== isBigInt(type)) {
        const types = `${TYPE_NAMES[found.type]}, which does not convert to ${TYPE_NAMES[type]}`;
        throw new Error(`it holds ${types}: one is read as bigints, the other as numbers`);
      }
      return found;
    });
    let { offset } = contents;
    passage.move(contents, false, (piece) => {
      file!.read(piece, offset);
      if (contents.bigEndian) swapBytes(piece, SIZE[contents.type]);
      offset += piece.length;
    });
    passage.end();
    return contents.note === undefined ? undefined : JSON.parse(contents.note);
  } finally {
    passage.close();
    file?.close();
  }
}

function stringify(note: unknown): string | undefined {
  try {
    return JSON.stringify(note);
  } catch (cause) {
    throw new Error(`the note is not JSON: ${(cause as Error).message}`, { cause });
  }
}

/** The collective steps of one call. What goes wrong on image 0 is thrown on every image. */
class Passage {
  private readonly leads: boolean;
  private buffer: Segment | undefined;
  private problem: { code: ErrorCode; cause: string } | undefined;

  constructor(
    private readonly storage: Storage,
    private readonly verb: "save" | "load",
    private readonly path: string,
  ) {
    this.leads = storage.block.group.index === 0;
  }

  /** Gives every image what `open` returns on image 0. */
  begin<V>(open: (files: Files) => V): V {
    const { block } = this.storage;
    const value = this.lead(() => {
      if (self.host.files === undefined) throw new Error("image 0 runs in a page, which has no files");
      this.buffer = allocateBuffer();
      return open(self.host.files);
    });
    const call = new Signature(
      `${this.verb} of the ${block.kind} at offset ${block.offset}, with the file ${this.path}`,
    );
    const [told] = block.group.exchange.gatherValues(call, { value, problem: this.problem, buffer: this.buffer });
    this.raise(told.problem);
    this.buffer = told.buffer;
    return told.value!;
  }

  /** `use` has each piece on image 0: after the owners have put it there if it goes `outward`, and otherwise before. */
  move({ type, columnMajor }: Format, outward: boolean, use: (piece: Uint8Array) => void): void {
    const { block, decomposition, target: own } = this.storage;
    const { group } = block;
    const { address, bytes } = this.buffer!;
    const mine = decomposition.blocksOf(group.index);
    let half = 0;
    // Image 0 frees the buffer when a step fails, and only a sync has then waited for all the survivors.
    group.exchange.sync(DATA);
    for (const ranges of piecesOf(decomposition.shape, bytes / 2 / SIZE[type], columnMajor)) {
      const counts = countsOf(ranges);
      const start = (half++ % 2) * (bytes / 2);
      const end = start + product(counts) * SIZE[type];
      const serve = () => this.lead(() => use(self.memory.bytes.subarray(address + start, address + end)));
      const box = decomposition.axes.map((axis, k) => axis.cut(ranges[k]).find(({ block }) => block === mine[k]));
      const copy = (): void => {
        if (!box.every((run) => run !== undefined)) return;
        const target = reach({ ...this.buffer!, image: group.images[0] }, "the file's buffer");
        const far = inWhole(box, type, start, stridesIn(counts, type, columnMajor));
        const near = decomposition.inPart(group.index, box);
        if (outward) putFrom(target, far, { target: own, layout: near, buffer: own.buffer(near) }, null, null);
        else putFrom(own, near, { target, layout: far, buffer: target.buffer(far) }, null, null);
      };
      const [before, after] = outward ? [copy, serve] : [serve, copy];
      untilSync(before);
      group.exchange.sync(DATA);
      untilSync(after);
    }
    group.exchange.sync(DONE);
  }

  /** `finish` runs on image 0 if all has gone well. */
  end(finish?: () => void): void {
    if (finish !== undefined) this.lead(finish);
    this.raise(this.storage.block.group.exchange.gatherValues(DONE, this.problem)[0]);
  }

  close(): void {
    const { buffer } = this;
    if (!this.leads || buffer === undefined) return;
    // An abort waits for nobody, so the others may still be using it.
    if (isAborted()) journal!.made.set(this, () => self.heap.release(buffer));
    else self.heap.release(buffer);
  }

  private lead<V>(work: () => V): V | undefined {
    if (!this.leads || this.problem !== undefined) return undefined;
    try {
      return work();
    } catch (error) {
      const code = error instanceof CoarrayError ? error.code : "INVALID_ARGUMENT";
      this.problem = { code, cause: (error as Error).message };
      return undefined;
    }
  }

  private raise(problem: Passage["problem"]): void {
    if (problem === undefined) return;
    fail(problem.code, `cannot ${this.verb === "save" ? "write" : "read"} ${this.path}: ${problem.cause}`);
  }
}

/** The next sync reports a failure, and keeps the survivors in step. */
function untilSync(work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!hasCode(error, "FAILED_IMAGE")) throw error;
  }
}

/** A nearly full heap makes the pieces smaller. */
function allocateBuffer(): Segment {
  for (let bytes = BUFFER_BYTES; bytes >= GRANULE; bytes /= 2) {
    const segment = self.heap.allocateLocal(bytes);
    if (segment !== null) return segment;
  }
  throw new CoarrayError("OUT_OF_MEMORY", self.heap.describeShortage(GRANULE));
}

/** Boxes of at most `most` elements, each of which is the next stretch of the file. */
function* piecesOf(shape: readonly number[], most: number, columnMajor: boolean): Generator<Range[]> {
  if (product(shape) === 0) return;
  const extents = columnMajor ? shape.toReversed() : shape;
  const inner = rowMajorStrides(extents, 1);
  function* from(outer: Range[]): Generator<Range[]> {
    const axis = outer.length;
    if (axis === extents.length) return yield columnMajor ? outer.toReversed() : outer;
    const count = Math.max(1, Math.floor(most / inner[axis]));
    for (let first = 0; first < extents[axis]; first += count) {
      yield* from([...outer, { first, step: 1, count: Math.min(count, extents[axis] - first) }]);
    }
  }
  yield* from([]);
}

function stridesIn(counts: readonly number[], type: TypeCode, columnMajor: boolean): number[] {
  return columnMajor ? rowMajorStrides(counts.toReversed(), SIZE[type]).reverse() : rowMajorStrides(counts, SIZE[type]);
}
