import { expect, test } from "vitest";
import { copyBytes } from "../../transport/copy/bytes.ts";
import { seeded } from "./mover-model.js";

const kinds = [ArrayBuffer, SharedArrayBuffer];

test.each(kinds.flatMap((to) => kinds.map((from) => [from.name, to.name, from, to])))(
  "copies exactly the range from %s to %s, at any size and alignment",
  (_from, _to, From, To) => {
    const random = seeded(1);
    for (const length of [0, 1, 7, 47, 48, 49, 127, 128, 129, 4099, 100_001]) {
      for (let round = 0; round < 12; round++) {
        const [targetStart, sourceStart] = [random(2) * random(9), random(2) * random(9)];
        const source = new Uint8Array(new From(length + 32), random(9), sourceStart + length + random(2));
        source.forEach((_, k) => (source[k] = random(256)));
        const all = new Uint8Array(new To(length + 32)).fill(0xaa);
        const target = all.subarray(random(9));
        const expected = all.slice();
        expected.set(source.slice(sourceStart, sourceStart + length), target.byteOffset + targetStart);
        copyBytes(target, targetStart, source, sourceStart, length);
        expect(Buffer.compare(all, expected), `${length} bytes`).toBe(0);
      }
    }
  },
);
