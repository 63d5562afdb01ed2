// Several processes of a job, without the model: real sockets, an image on each worker, and every progress
// "thread" on the test's own.

import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";
import { Status } from "../../transport/shm/control.ts";
import { InboxBacklog } from "../../transport/shm/inbox-backlog.ts";
import { compileKernels } from "../../transport/memory/kernels.ts";
import { LocalProcess } from "../../transport/shm/local-process.ts";
import { Placement } from "../../transport/memory/placement.ts";
import { createProcessMemory } from "../../transport/shm/process-memory.ts";
import { dial } from "../../transport/net/links/node-link.ts";
import { listen } from "../../transport/net/links/node-listener.ts";
import { NodeProgress } from "../../transport/net/progress/node-progress.ts";
import { createWireShare } from "../../transport/net/origin/wire-share.ts";
import { HEAP_BYTES, openRegions } from "./scenarios.js";
import { createProxy, SECRET as secret } from "./support.js";

const [{ text: source }] = buildSync({
  stdin: {
    contents: 'import { serve } from "./scenarios.js"; serve();',
    resolveDir: fileURLToPath(new URL(".", import.meta.url)),
  },
  bundle: true,
  platform: "node",
  define: { "import.meta.url": JSON.stringify(import.meta.url) },
  write: false,
}).outputFiles;

/** `hubs` maps each process that is a tab to its hub. With `spin`, images read sockets; if `bare`, without koffi. */
export async function startCluster({
  starts = [0, 1, 2],
  spin = 0,
  bare = false,
  tls,
  hubs = {},
  silence = 60_000,
  proxied = false,
}) {
  const placement = new Placement(starts);
  const lost = [];
  const dialed = [];
  const members = [];
  for (let here = 0; here < placement.processes; here++) {
    const share = createProcessMemory(placement, here, HEAP_BYTES, compileKernels());
    const member = { share, process: new LocalProcess(share, null), wire: createWireShare(share) };
    for (const image of placement.imagesOf(here)) openRegions(member.process, image);
    if (!(here in hubs)) {
      member.listener = await listen({ secret, tls, silence, onLink: (...offer) => member.progress.accept(...offer) });
      if (proxied) member.proxy = await createProxy(member.listener.url);
    }
    members.push(member);
  }
  const addresses = members.map(({ proxy, listener }, here) => (proxy ?? listener)?.url ?? { via: hubs[here] });
  members.forEach((member, here) => {
    member.progress = new NodeProgress(member.process, new InboxBacklog(member.process), member.wire, {
      addresses,
      silence,
      dial: (url, purpose) => (dialed.push([here, purpose.to]), dial(url, { secret, silence, ca: tls?.cert }, purpose)),
      onLost: (peer, reason) => lost.push({ here, peer, reason }),
    });
  });

  const workers = [];
  onTestFinished(async () => {
    await Promise.all(workers.map((worker) => worker?.terminate()));
    for (const { progress, listener } of members) [progress, listener].forEach((part) => part?.close());
  });
  return {
    members,
    addresses,
    /** The elements of a region. */
    view(image, slot, Type, length) {
      const { process } = members[placement.processOf(image)];
      return new Type(process.memory(image).buffer, process.segments(image).address(slot), length);
    },
    lost,
    dialed,
    placement,
    /** Runs a function of scenarios.js on an image. */
    async run(image, scenario, ...args) {
      const { share, wire } = members[placement.processOf(image)];
      workers[image] ??= new Worker(source, { eval: true, workerData: { share, wire, image, spin, bare } });
      workers[image].postMessage({ scenario, args });
      return (await once(workers[image], "message"))[0];
    },
    /** What the coordinator does about a lost process. */
    fail(peer) {
      members.forEach(({ progress, process }, here) => {
        if (here === peer) return;
        void progress.drop(peer);
        for (const image of placement.imagesOf(peer)) process.control.end(image, Status.Failed);
      });
    },
    quiet() {
      const traffic = members.map(({ progress }) => progress.traffic());
      return traffic.every(
        ({ idle, sent }, from) => idle && sent.every((count, to) => count === traffic[to].received[from]),
      );
    },
  };
}
