// The entry point of a process that `--procs` or `launch` has started.

import { loopback } from "./addresses.js";
import type { Orders } from "./children.js";
import { Listener } from "./listener.js";
import { prepareProcess } from "./process.js";

/** No time limit for the parent, whose thread may be busy for any time. If it dies, the IPC pipe closes. */
const ENDLESS_SILENCE = 2 ** 31;

/** Unlike `process.exit`, this waits for no thread. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

async function obey({ plan, rank, address, secret, network }: Orders): Promise<void> {
  process.title = `coarray process ${rank}`;
  const prepared = await prepareProcess(plan, rank);
  const listener = await new Listener(network, secret).open({ host: network.listen ?? loopback() });
  await prepared.run(await listener.join(address, ENDLESS_SILENCE), listener);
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
