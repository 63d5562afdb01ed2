// The script of every worker. Its first message gives it a role, and only that role's modules are then run.

import type { ImageOrder, JoinOrder, LaunchOrder } from "./messages.js";

async function obey(order: ImageOrder | JoinOrder | LaunchOrder): Promise<void> {
  if (order.kind === "image") return (await import("./image-worker.js")).runImage(order);
  if (order.kind === "join") return (await import("./tab-worker.js")).runTab(order);
  return (await import("./job-worker.js")).runJob(order);
}

onmessage = ({ data }) => {
  onmessage = null;
  // Unlike a rejection, this reaches the worker's parent.
  obey(data).catch(reportError);
};
