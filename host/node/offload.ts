// A coordinator that shares its thread with a process's heartbeats does its slow work on other threads.

import { write } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import { createBirpc } from "birpc";
import type { RaceAnalysis } from "../job/races.js";
import type { WriteStream } from "./printer.js";

/** Node's own streams block on a terminal or a file, and on a pipe that another process has made blocking. */
export const writeInBackground: WriteStream = async (stream, bytes) => {
  for (let at = 0; at < bytes.length;) {
    try {
      at += (await promisify(write)(process[stream].fd, bytes, at)).bytesWritten;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      await delay(1);
    }
  }
};

export function analyseRacesInBackground(images: number): RaceAnalysis {
  const worker = new Worker(new URL("./race-worker.js", import.meta.url), { workerData: images });
  const remote = createBirpc<RaceAnalysis>(
    {},
    { post: (data) => worker.postMessage(data), on: (receive) => void worker.on("message", receive), timeout: -1 },
  );
  let blindness: string | undefined;
  worker.on("error", (error) => remote.$close(error));
  const failed = (error: Error): void => void (blindness ??= `its thread crashed: ${error.message}`);
  return {
    take: async (image, events) => (await remote.take(image, events).catch(failed)) ?? [],
    giveUp: (cause) => remote.giveUp(cause).catch(failed),
    finish: async () => (await remote.finish().catch(failed)) ?? { findings: [], unseen: [], blindness },
  };
}
