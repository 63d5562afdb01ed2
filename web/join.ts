// The page from which a tab joins a Node job.

import type { FromTabWorker, JoinOrder } from "../host/browser/messages.js";
import { surroundings } from "../host/browser/runtime.js";
import { textLines } from "../host/job/lines.js";
import { nameImages } from "../host/base/phrases.js";
import { byId, counted, showStatus } from "./dom.js";
import { Output } from "./output.js";
import { offerThemes } from "./theme.js";

const output = new Output();
const lines = textLines((image, line) => output.line(image, line));

function refuse(reason: string): void {
  showStatus("failed", "Not in the job");
  output.report(reason);
}

function join(secret: string): void {
  const order: JoinOrder = { kind: "join", url: location.origin.replace(/^http/, "ws"), secret, ...surroundings() };
  const worker = new Worker(order.runtime, { name: "coarray tab" });
  worker.onerror = ({ message }) => refuse(`The tab's worker failed: ${message}`);
  worker.onmessage = ({ data }: MessageEvent<FromTabWorker>) => {
    if (data.kind === "output") for (const chunk of data.chunks) lines.add(chunk);
    else if (data.kind === "lobby") showStatus("running", `Waiting for ${counted(data.missing, "more tab")}`);
    else if (data.kind === "seated") {
      const images = nameImages(data.images);
      document.title = `${images} · coarray`;
      byId("title").textContent = `This tab runs ${images} of the ${data.total} in ${data.program}`;
      output.reset(data.images);
      showStatus("running", "Running");
    } else {
      worker.terminate();
      lines.flush();
      output.flush();
      if (data.reason !== undefined) refuse(data.reason);
      else if (data.exitCode === 0) showStatus("done", "The job has finished");
      else showStatus("failed", `The job ended with exit code ${data.exitCode}`);
    }
  };
  worker.postMessage(order);
  // A page that the browser keeps for its back button would stay connected, with its images frozen.
  addEventListener("pagehide", () => {
    worker.terminate();
    refuse("This tab has left the job.");
  });
}

offerThemes(byId("theme"));
output.reset([]);
addEventListener("hashchange", () => location.reload());
try {
  const secret = new URLSearchParams(location.hash.slice(1)).get("token");
  if (secret) join(secret);
  else refuse("This link lacks the job's secret. Open the whole link that `coarray run` printed.");
} catch (error) {
  refuse((error as Error).message);
}
