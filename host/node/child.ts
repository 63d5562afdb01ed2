// The entry point of a process that `--procs` or `launch` has started.

import { loopback } from "./addresses.js";
import type { Orders } from "./children.js";
import { ProcessListener } from "./listener.js";
import { prepareProcess } from "./process.js";

/** No time limit for the parent, whose thread may be busy for any time. If it dies, the IPC pipe closes. */
const ENDLESS_SILENCE = 2 ** 31;

/** A terminal sends these to the whole process group, and they are the launcher's to act on. */
const KEYBOARD_SIGNALS = ["SIGINT", "SIGQUIT"];
/** A service manager sends these to every process of a server, which needs its images until it has drained. */
const SHUTDOWN_SIGNALS = ["SIGTERM", "SIGHUP"];
const ignore = (): void => undefined;

/** Unlike `process.exit`, this waits for no thread. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

async function obey({ plan, rank, address, secret, network }: Orders): Promise<void> {
  process.title = `coarray process ${rank}`;
  if (!plan.spec.results) for (const signal of SHUTDOWN_SIGNALS) process.off(signal, ignore);
  const prepared = await prepareProcess(plan, rank);
  const listener = await new ProcessListener(network, secret).open({ host: network.listen ?? loopback() });
  await prepared.run(await listener.join(address, ENDLESS_SILENCE), listener);
}

for (const signal of [...KEYBOARD_SIGNALS, ...SHUTDOWN_SIGNALS]) process.on(signal, ignore);
process.on("disconnect", die);
if (!process.connected) die();
process.once("message", (orders: Orders) =>
  obey(orders).then(die, (error: Error) => {
    console.error(`coarray: process ${orders.rank}: ${error.message}`);
    process.exit(1);
  }),
);
