// The entry point of a process that `--procs` or `launch` has started.

import type { Orders } from "./children.js";
import { runProcess } from "./process.js";
import { Station } from "./station.js";

/** The launcher's thread may be busy with its own work for any time. Its death closes the pipe. */
const ENDLESS_SILENCE = 2 ** 31;

/** Unlike `process.exit`, this waits for no thread. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

async function obey({ plan, rank, url, secret, network }: Orders): Promise<void> {
  process.title = `coarray process ${rank}`;
  const station = new Station(secret, network);
  await station.open({ host: network.listen ?? "127.0.0.1" });
  await runProcess(await station.join(url, ENDLESS_SILENCE), plan, rank, station);
}

// A terminal sends these to the whole group, and they are the launcher's to act on.
for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => undefined);
process.on("disconnect", die);
if (!process.connected) die();
process.once("message", (orders: Orders) =>
  obey(orders).then(die, (error: Error) => {
    console.error(`coarray: process ${orders.rank}: ${error.message}`);
    process.exit(1);
  }),
);
