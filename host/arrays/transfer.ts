// Writing to a target, from wherever the source lies.

import { Layout } from "../../transport/copy/layout.js";
import { LocalBuffer } from "../../transport/copy/local-buffer.js";
import { SIZE, type OpCode } from "../../transport/memory/types.js";
import { checkOptions } from "../base/arguments.js";
import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { self } from "../rma/image.js";
import type { Target } from "../rma/target.js";
import { CoEvent } from "../sync/event.js";

/** Elements pass through this image in pieces of this size, when they come from across the wire. */
const RELAY_BYTES = 2 ** 22;

/** `op` is null for a plain put. */
export function write(
  op: OpCode | null,
  { segment }: Target,
  layout: Layout,
  first: number,
  source: LocalBuffer,
): void {
  if (source.layout.length === 0) return;
  if (op === null) segment.put(layout, first, source);
  else segment.accumulate(op, layout, first, source, null);
}

/** As `write`, from a source that lies across the wire, or whose reading must be observed. */
export function relay(op: OpCode | null, target: Target, layout: Layout, source: Target, from: Layout): void {
  const { type, length } = from;
  if (length === 0) return;
  const direct = op === null && self.observer === null ? target.span(layout) : null;
  if (direct !== null) return source.segment.get(from, 0, direct);
  const most = mayOverlap(target, layout, source, from) ? length : Math.min(length, RELAY_BYTES / SIZE[type]);
  const buffer = new Uint8Array(most * SIZE[type]);
  for (let first = 0; first < length; first += most) {
    const piece = LocalBuffer.inArray(buffer, Layout.contiguous(type, 0, Math.min(most, length - first)));
    source.segment.get(from, first, piece);
    write(op, target, layout, first, piece);
  }
}

function mayOverlap(a: Target, inA: Layout, b: Target, inB: Layout): boolean {
  if (a.image !== b.image) return false;
  return a.slot < 0 || b.slot < 0 || (a.slot === b.slot && inA.low < inB.high && inB.low < inA.high);
}

export interface NotifyOptions {
  /** Posted on the target's image, once the data is there. */
  notify?: CoEvent;
}

/** The counter to post after a write to `target`, or null. It is found first, so that a bad one changes nothing. */
export function checkNotify(notify: unknown, target: Target): Target | null {
  if (notify === undefined) return null;
  if (!(notify instanceof CoEvent)) fail("INVALID_ARGUMENT", `notify must be an event, not ${show(notify)}`);
  return notify.counterOn(target.image);
}

const NOTIFY_KEYS = ["notify"] as const;

export function notifyOption(options: NotifyOptions | undefined): unknown {
  return options === undefined ? undefined : checkOptions(options, NOTIFY_KEYS).notify;
}
