// What a served call changes on this image, and how that is undone if the call is aborted.

import { begin } from "../base/call.js";
import { deserialize } from "../base/serialize.js";
import { receive } from "../p2p/notices.js";
import { Journal, setJournal } from "../rma/abort.js";
import { NoticeTag, type Standing } from "../rma/host.js";
import { self } from "../rma/image.js";
import { Pairing } from "../rma/observer.js";
import { ALL_IMAGES } from "../rma/order.js";
import { HandlerQueue } from "../sync/handler-queue.js";
import { resetSyncImages } from "../sync/sync-images.js";
import { resume, settle } from "../teams/recovery.js";

let journal = new Journal(0);

/** Before the handler of the call with this serial number runs. */
export function beginCall(serial: number): void {
  // Items of earlier calls must leave in their own epoch.
  HandlerQueue.flushAll();
  setJournal((journal = new Journal(serial)));
}

/** Collective. Undoes the last call, once this image's handler has returned or thrown. */
export function recoverFromAbort(): void {
  const { host, observer } = self;
  begin("the recovery from an aborted call");
  const standing = settle(journal);
  observer?.completed?.(ALL_IMAGES, true);
  observer?.release?.(`recovery ${journal.serial}`, Pairing.Gathering);
  host.report({ kind: "settled", standing });
  const all = deserialize(receive(NoticeTag.Recovery, () => "for the other handlers to return").bytes) as Standing;
  observer?.acquire?.(`recovery ${journal.serial}`, Pairing.Gathering, self.images);
  resume(journal, all);
  setJournal(null);
  resetSyncImages();
  host.report({ kind: "recovered" });
}

/** After the last call: what the program does from here on is never undone. */
export function endServing(): void {
  setJournal(null);
}
