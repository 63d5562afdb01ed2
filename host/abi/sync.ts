// Completion, syncs and events.

import { Signature } from "../collectives/signature.js";
import { checkInteger } from "../base/arguments.js";
import { begin } from "../base/call.js";
import { self } from "../rma/image.js";
import { consumePosts, countPosts } from "../sync/event.js";
import { syncImages } from "../sync/sync-images.js";
import { Watch } from "../rma/wait.js";
import type { Context } from "./context.js";
import { hex } from "./memory-map.js";

const SYNC = new Signature("sync_team");
const ALL_IMAGES = -1;

export function syncImports(context: Context) {
  const { pointers, world } = context;
  const { endpoint, image: me } = self;
  const watch = new Watch(world);
  const ownEvent = (event: number): number => pointers.variable(me, event, 4, "the event variable") >>> 2;

  const general = context.fallible({
    flush(image) {
      if (image !== ALL_IMAGES) world.member(image);
      context.finishGets();
      endpoint.quiet(image);
    },
    sync_team(team) {
      const group = context.team("sync_team of", team);
      context.finishGets();
      group.exchange.sync(SYNC);
    },
    sync_images(team, images, count) {
      const group = context.team("sync_images in", team);
      const indices =
        checkInteger(count, "the count", ALL_IMAGES) === ALL_IMAGES
          ? [...group.images.keys()]
          : pointers.readIntegers(images, count, "the list of images");
      context.finishGets();
      syncImages(group, indices);
    },
    wait_change(watched, seen, length) {
      const { bytes } = pointers.memory;
      const count = checkInteger(length, "the number of bytes", 1);
      const at = pointers.own(watched, count, "the watched memory");
      const before = pointers.own(seen, count, "the copy of the watched memory");
      const changed = (): boolean => {
        for (let k = 0; k < count; k++) if (bytes[at + k] !== bytes[before + k]) return true;
        return false;
      };
      begin("wait");
      // A plain put wakes nobody.
      watch.until(changed, () => `for a change to ${count} bytes at ${hex(at)}`, true);
    },
    event_post(image, event) {
      const segment = context.segment(image);
      const counter = pointers.variable(image, event, 4, "the event variable");
      endpoint.fence(image);
      segment.signal(counter);
    },
    event_wait: (event, count) => consumePosts(watch, ownEvent(event), count),
    event_query: (event) => countPosts(ownEvent(event)),
  });

  return {
    ...general,
    flush(image: number, stat: number): void {
      if (image !== ALL_IMAGES || stat !== 0 || context.startedGets.length > 0) return void general.flush(image, stat);
      begin("flush");
      endpoint.quiet(ALL_IMAGES);
    },
  };
}
