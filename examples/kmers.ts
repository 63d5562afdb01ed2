// Counts the substrings of length 8 in a genome. Each is sent to the image that keeps its count.
//   coarray run -n 4 kmers.ts [LENGTH]
import { block, errorStop, init } from "coarray";

const world = await init();
const n = Number(process.argv[2] ?? 2_000_000), K = 8;
const base = (at: number) => Math.imul(Math.imul(at, 0x9e3779b1) ^ (at >>> 3), 0x85ebca6b) >>> 30;

function forEachKmer(start: number, stop: number, visit: (kmer: number) => void) {
  for (let at = start, kmer = 0; at < stop + K - 1; at++) {
    kmer = (4 * kmer + base(at)) % 4 ** K;
    if (at >= start + K - 1) visit(kmer);
  }
}

const counts = new Map<number, number>();
const box = world.mailbox("u16", (kmers) => {
  for (const kmer of kmers) counts.set(kmer, (counts.get(kmer) ?? 0) + 1);
});
forEachKmer(...block(n - K + 1, world.size, world.image), (kmer) => box.send(kmer % world.size, kmer));
box.drain();

const expected = new Uint32Array(4 ** K);
forEachKmer(0, n - K + 1, (kmer) => expected[kmer]++);
const right = expected.every((count, kmer) => kmer % world.size !== world.image || count === (counts.get(kmer) ?? 0));
if (!right) errorStop("kmers: a count is wrong");
const different = world.sum(counts.size), most = world.max([...counts.values()].reduce((a, b) => Math.max(a, b), 0));
if (world.image === 0) console.log(`kmers: ${n - K + 1} of length ${K}, ${different} different, the commonest ${most} times`);
