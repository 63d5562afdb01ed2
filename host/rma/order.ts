// Ordering and completion: rules 1 to 3 of docs/reference/memory-model.md. In one memory every transfer is complete already.

import { protect } from "../base/call.js";
import { self } from "./image.js";

export const ALL_IMAGES = -1;

/** Every ordering call starts with this: all earlier operations take effect before the next one to `image`. */
export function fence(image: number): void {
  if (self.endpoint.busy) complete(self.endpoint.fence, image);
  self.observer?.completed?.(ALL_IMAGES, image === ALL_IMAGES);
}

/** Waits until earlier operations on `image` have taken effect, and orders this image's loads and stores. */
export function quiet(image: number): void {
  if (self.endpoint.busy) complete(self.endpoint.quiet, image);
  self.memory.fence();
  self.observer?.completed?.(image, true);
}

/** Waits until all that this image has sent has arrived, messages included. */
export function drain(): void {
  complete(self.endpoint.drain, ALL_IMAGES);
  self.observer?.completed?.(ALL_IMAGES, true);
}

function complete(wait: (image: number) => void, image: number): void {
  protect(() => wait.call(self.endpoint, image));
}
