// @draw unlocked colors=images
// @draw locked colors=images
import { init } from "coarray";

const world = await init();
const rows = Math.ceil(12 / world.size), columns = 12;
const lock = world.lock();

if (world.size === 1) console.log("One image loses nothing: try two.");
await takeTickets("unlocked", false);
await takeTickets("locked", true);

// Every image takes tickets from one counter on image 0,
// and signs the ledger once for each.
async function takeTickets(name: string, locking: boolean) {
  const counter = world.allocate("i32", 1, { name: "counter" })
    .on(0);
  const ledger = world.allocate("f32", [rows, columns], { name });
  const each = rows * columns;

  for (let k = 0; k < each; k++) {
    if (locking) lock.acquire(0);
    const ticket = counter.at(0);
    // Meanwhile, another image can read the same number.
    await new Promise((wake) => setTimeout(wake, 15));
    counter.set(0, ticket + 1);
    if (locking) lock.release(0);

    ledger.on(Math.floor(ticket / each)).set(
      Math.floor(ticket % each / columns), ticket % columns,
      world.image + 0.7);
  }

  world.sync();
  if (world.image === 0) {
    const taken = each * world.size;
    console.log(`${name}: counted ${counter.at(0)} of ${taken}`);
  }
}
