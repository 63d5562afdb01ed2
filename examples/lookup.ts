// Request and reply over two mailboxes: each image looks up keys in a table that is spread over all.
import { errorStop, init } from "coarray";

const world = await init();
const keys = 10_000, lookups = 20_000;
const table = new Map<number, string>();
for (let key = world.image; key < keys; key += world.size) table.set(key, key.toString(36));

const answers = new Array<string | undefined>(lookups);
const replies = world.mailbox<[number, string]>(([ticket, value]) => (answers[ticket] = value));
const requests = world.mailbox("i32", (pairs, from) => {
  for (let k = 0; k < pairs.length; k += 2) replies.send(from, [pairs[k], table.get(pairs[k + 1])!]);
});

const keyOf = (ticket: number) => (ticket * 7919 + world.image) % keys;
for (let ticket = 0; ticket < lookups; ticket++) requests.send(keyOf(ticket) % world.size, [ticket, keyOf(ticket)]);
requests.drain(); // This also waits for the replies.

const right = world.sum(answers.filter((value, ticket) => value === keyOf(ticket).toString(36)).length);
if (right !== lookups * world.size) errorStop(`lookup: only ${right} replies are right`);
if (world.image === 0) console.log(`lookup: ${right} replies, all right`);
