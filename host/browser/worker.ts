// The script of every worker. Only the modules of its role are run.

import type { Order } from "./messages.js";

async function obey(order: Order): Promise<void> {
  if (order.role === "image") return (await import("./image-worker.js")).runImage(order);
  if (order.role === "tab") return (await import("./tab-worker.js")).serveTab(order);
  return (await import("./job-worker.js")).serveJob(order);
}

onmessage = ({ data }) => {
  onmessage = null;
  // Unlike a rejection, this reaches the worker's parent.
  obey(data).catch(reportError);
};
