import { reportProgress } from "../collectives/exchange.js";
import { startMessages } from "../p2p/messages.js";
import type { ImageHost } from "../rma/host.js";
import { Image, self } from "../rma/image.js";
import { formWorld } from "./form.js";
import type { Group } from "./group.js";

/** The team of all images. Undefined until `startImage`. */
export let world: Group;

export function imageStarted(): boolean {
  return world !== undefined;
}

/** Makes this thread an image, before any of the program runs. */
export function startImage(host: ImageHost): void {
  let failuresReported = 0;
  // Survivors that wait in a collective need to know, once for each failure, how far the others have come.
  Image.start(host, () => {
    if (self.control.failures === failuresReported) return;
    failuresReported = self.control.failures;
    reportProgress(false);
  });
  startMessages();
  world = formWorld();
}
