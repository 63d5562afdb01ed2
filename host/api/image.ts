import { Stat } from "../../transport/shm/control.js";
import { checkImage } from "../base/arguments.js";
import { begin } from "../base/call.js";
import { beginGlobal, self } from "../rma/image.js";

/** Waits until this image's earlier puts have arrived: those to one image of the world, or all. */
export function flush(image?: number): void {
  if (self === undefined) beginGlobal("flush");
  begin("flush");
  self.endpoint.quiet(image === undefined ? -1 : checkImage(image, self.images, "the world team"));
}

/** What this image has caused so far: WebSocket messages and bytes, and copying between the copies of windows. */
export function stats(): { messages: number; wireBytes: number; windowCopyBytes: number } {
  beginGlobal("stats");
  const { control, image, windowCopyBytes } = self;
  return {
    messages: control.stat(image, Stat.Messages),
    wireBytes: control.stat(image, Stat.WireBytes),
    windowCopyBytes,
  };
}
