// The page from which a tab joins a Node job.

import type { TabPage, TabWorker } from "../host/browser/messages.js";
import { counted } from "../host/browser/counted.js";
import { startWorker } from "../host/browser/runtime.js";
import { linePrinter } from "../host/job/lines.js";
import { nameImages } from "../host/base/phrases.js";
import { setNaming } from "../transport/memory/image-names.js";
import { byId, element, showStatus } from "./dom.js";
import { Output } from "./output.js";
import { offerThemes } from "./theme.js";

const KEEP_OPEN =
  "Keep it open until the job ends. If you close it, its images have failed, and the others are told so.";

const output = new Output();
const printer = linePrinter((image, line) => output.line(image, line), refuse);

/** Replaces the heading, and the advice under it. */
function explain(title: string, advice: string): void {
  byId("title").textContent = title;
  byId("advice").textContent = advice;
}

function refuse(reason: string): void {
  showStatus("failed", "Not in the job");
  explain("This tab runs no images", "You can close it.");
  output.report(reason);
}

async function join(secret: string): Promise<void> {
  /** As in "images 2, 3 of the 6 in app.ts". */
  let share: string | undefined;
  const { remote, close } = startWorker<TabWorker, TabPage>("tab", {
    print: printer.print,
    waiting: (missing) => showStatus("running", `Waiting for ${counted(missing, "more tab")}`),
    assigned(program, images, total, naming) {
      setNaming(naming);
      share = `${nameImages(images)} of the ${total} in ${program}`;
      // The history's state outlasts a reload, and no other way of opening the link.
      history.replaceState({ share }, "");
      document.title = `${nameImages(images)} · coarray`;
      explain(`This tab runs ${share}`, KEEP_OPEN);
      output.reset(images);
      showStatus("running", "Starting");
    },
    running: () => showStatus("running", "Running"),
    notice: (text) => byId("notices").append(element("p", {}, text)),
  });
  // A page that the browser keeps for its back button would stay connected, with its images frozen.
  addEventListener("pagehide", () => close(new Error("This tab has left the job.")));
  const { exitCode, reason, report } = await remote.join(location.origin.replace(/^http/, "ws"), secret).finally(close);
  history.replaceState(null, "");
  printer.end();
  output.flush();
  if (reason !== undefined) refuse(reason);
  else if (exitCode === 0) showStatus("done", "The job has finished");
  else showStatus("failed", `The job ended with exit code ${exitCode}`);
  if (report !== undefined) output.report(report);
  if (share !== undefined) explain(`This tab ran ${share}`, "You can close it.");
}

offerThemes(byId("theme"));
output.reset([]);
addEventListener("hashchange", () => location.reload());
const secret = new URLSearchParams(location.hash.slice(1)).get("token");
const left: string | undefined = history.state?.share;
if (left !== undefined)
  refuse(`This tab ran ${left}, and has left the job by a reload or a link. It cannot join again.`);
else if (secret) join(secret).catch((error: Error) => refuse(error.message));
else refuse("This link lacks the job's secret. Open the whole link that `coarray run` printed.");
