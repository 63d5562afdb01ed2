// The page from which a tab joins a Node job.

import type { TabPage, TabWorker } from "../host/browser/messages.js";
import { startWorker } from "../host/browser/runtime.js";
import { linePrinter } from "../host/job/lines.js";
import { nameImages } from "../host/base/phrases.js";
import { byId, counted, showStatus } from "./dom.js";
import { Output } from "./output.js";
import { offerThemes } from "./theme.js";

const output = new Output();
const printer = linePrinter((image, line) => output.line(image, line), refuse);

function refuse(reason: string): void {
  showStatus("failed", "Not in the job");
  output.report(reason);
}

async function join(secret: string): Promise<void> {
  const { remote, close } = startWorker<TabWorker, TabPage>("tab", {
    print: printer.print,
    waiting: (missing) => showStatus("running", `Waiting for ${counted(missing, "more tab")}`),
    running(program, images, total) {
      document.title = `${nameImages(images)} · coarray`;
      byId("title").textContent = `This tab runs ${nameImages(images)} of the ${total} in ${program}`;
      output.reset(images);
      showStatus("running", "Running");
    },
  });
  // A page that the browser keeps for its back button would stay connected, with its images frozen.
  addEventListener("pagehide", () => close(new Error("This tab has left the job.")));
  const { exitCode, reason } = await remote.join(location.origin.replace(/^http/, "ws"), secret).finally(close);
  printer.end();
  output.flush();
  if (reason !== undefined) refuse(reason);
  else if (exitCode === 0) showStatus("done", "The job has finished");
  else showStatus("failed", `The job ended with exit code ${exitCode}`);
}

offerThemes(byId("theme"));
output.reset([]);
addEventListener("hashchange", () => location.reload());
const secret = new URLSearchParams(location.hash.slice(1)).get("token");
if (secret) join(secret).catch((error: Error) => refuse(error.message));
else refuse("This link lacks the job's secret. Open the whole link that `coarray run` printed.");
