// Syncs and events.

import { PlanKind } from "../../assembly/alias-table.js";
import { Signature } from "../collectives/signature.js";
import { checkInteger } from "../base/arguments.js";
import { begin } from "../base/call.js";
import { self } from "../rma/image.js";
import { syncImages } from "../sync/sync-images.js";
import { ALL_IMAGES } from "../rma/order.js";
import { Watch } from "../rma/wait.js";
import { world } from "../teams/world.js";
import type { Context } from "./context.js";
import { hex } from "./memory-map.js";
import { planned, plans } from "./plans.js";

const SYNC = new Signature("sync_team");

export function syncImports(context: Context) {
  const { pointers } = context;
  const watch = new Watch(world.images);
  const event = (image: number, pointer: number) => context.counter(image, pointer, "the event variable");

  return context.fallible({
    sync_team(team) {
      const group = context.collective("sync_team of", team);
      context.finishGets();
      planned([PlanKind.Barrier, team], group.exchange, () => group.exchange.sync(SYNC));
    },
    sync_images: syncingImages(context, false),
    wait_change(watched, seen, length) {
      const { bytes } = self.memory;
      const count = checkInteger(length, "the number of bytes", 1);
      const at = pointers.own(watched, count, "the watched memory");
      const before = pointers.own(seen, count, "the copy of the watched memory");
      const changed = (): boolean => {
        for (let k = 0; k < count; k++) if (bytes[at + k] !== bytes[before + k]) return true;
        return false;
      };
      begin("wait");
      // A plain put wakes nobody.
      watch.until(changed, () => `for a change to ${count} bytes at ${hex(at)}`, undefined, true);
    },
    event_post: (image, pointer) => event(image, pointer).post(),
    event_wait: (pointer, count) => event(self.image, pointer).consume(count, watch),
    event_query: (pointer) => event(self.image, pointer).count(),
  });
}

/** The body of `sync_images`. With `posted`, its signals have been sent. */
export function syncingImages(context: Context, posted: boolean) {
  return (team: number, images: number, count: number): void => {
    const group = context.team("sync_images in", team);
    const all = checkInteger(count, "the count", ALL_IMAGES) === ALL_IMAGES;
    const peers = all
      ? group.images
      : group.members(context.pointers.readIntegers(images, count, "the list of images"));
    context.finishGets();
    syncImages(group, peers, posted);
    plans?.keepTeam([PlanKind.Team, team], group.exchange);
  };
}
