// A ragged array: row k holds the Collatz sequence from k + 1. Each row is a local allocation of just
// the size that it needs, and a coarray of references lets any image find it.
//   coarray run -n 4 ragged.ts
import { allocateLocal, deref, errorStop, init } from "coarray";

const ROWS = 1000;
const world = await init();
const refs = world.allocate("u64", Math.ceil(ROWS / world.size), { name: "refs" });
const row = (k: number) => deref("i32", refs.on(k % world.size).at(Math.floor(k / world.size)));
const next = (term: number) => (term % 2 === 0 ? term / 2 : 3 * term + 1);

for (let k = world.image; k < ROWS; k += world.size) {
  const terms = [k + 1];
  for (let term = k + 1; term !== 1; ) terms.push(term = next(term));
  const array = allocateLocal("i32", terms.length);
  array.put(terms);
  refs.set(Math.floor(k / world.size), array.ref);
}
world.sync();

// Each image reads the rows of its right neighbour.
let longest = 0;
for (let k = (world.image + 1) % world.size; k < ROWS; k += world.size) {
  const terms = row(k).get();
  const right = terms.every((term, i) => term === (i === 0 ? k + 1 : next(terms[i - 1])));
  if (!right || terms.at(-1) !== 1) errorStop(`ragged: row ${k} is wrong`);
  longest = Math.max(longest, terms.length);
}
longest = world.max(longest);
if (world.image === 0) console.log(`ragged: ${ROWS} rows, the longest of ${longest} terms`);
