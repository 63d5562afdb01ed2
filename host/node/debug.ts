import inspector from "node:inspector";
import type { ImageSide } from "../job/image-side.js";

/** Blocks until a debugger has attached to this thread. */
export function awaitDebugger(host: ImageSide, port: number): void {
  inspector.open(port, "127.0.0.1");
  if (inspector.url() === undefined) {
    throw new Error(`cannot listen for a debugger on port ${port}: try --inspect-port`);
  }
  host.output.write("stderr", `image ${host.image} waits for a debugger at ${inspector.url()}\n`);
  inspector.waitForDebugger();
}
