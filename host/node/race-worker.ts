// The entry point of the thread that `analyseRacesInBackground` starts.

import { parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import { analyseRaces } from "../job/races.js";

const port = parentPort!;
createBirpc(analyseRaces(workerData), {
  post: (data) => port.postMessage(data),
  on: (fn) => void port.on("message", fn),
});
