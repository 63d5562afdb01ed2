// The script of every worker. Its first message gives it a role, and only that role's modules are then run.

import type { ImageOrder, LaunchOrder } from "./messages.js";

onmessage = ({ data: order }: MessageEvent<ImageOrder | LaunchOrder>) => {
  onmessage = null;
  const running = order.kind === "image"
    ? import("./image-worker.js").then(({ runImage }) => runImage(order))
    : import("./job-worker.js").then(({ runJob }) => runJob(order));
  // Unlike a rejection, this reaches the worker's parent.
  running.catch(reportError);
};
