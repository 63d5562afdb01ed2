// A ragged array: row k holds the Collatz sequence from k + 1. Each row's terms are a local allocation of
// just the size that they need, and a coarray of records refers to them, so that any image can find them.
//   coarray run -n 4 ragged.ts
import { allocateLocal, datatype, deref, errorStop, init } from "coarray";

const ROWS = 1000;
const world = await init();
const Row = datatype.struct({ count: "i32", terms: "u64" });
const rows = world.allocate(Row, Math.ceil(ROWS / world.size), { name: "rows" });
const next = (term: number) => (term % 2 === 0 ? term / 2 : 3 * term + 1);

for (let k = world.image; k < ROWS; k += world.size) {
  const terms = [k + 1];
  for (let term = k + 1; term !== 1; ) terms.push(term = next(term));
  const array = allocateLocal("i32", terms.length);
  array.put(terms);
  rows.set(Math.floor(k / world.size), { count: terms.length, terms: array.ref });
}
world.sync();

// Each image reads the rows of its right neighbour.
for (let k = (world.image + 1) % world.size; k < ROWS; k += world.size) {
  const row = rows.on(k % world.size).at(Math.floor(k / world.size));
  const terms = deref("i32", row.terms).get();
  const right = terms.every((term, i) => term === (i === 0 ? k + 1 : next(terms[i - 1])));
  if (!right || terms[row.count - 1] !== 1) errorStop(`ragged: row ${k} is wrong`);
}
const longest = world.max(Math.max(...rows.field("count").get()));
if (world.image === 0) console.log(`ragged: ${ROWS} rows, the longest of ${longest} terms`);
