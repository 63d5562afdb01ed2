import { expect, test } from "vitest";
import { philox } from "../../host/compute/random.js";

const wordsOf = (text) => Int32Array.from(text.split(" "), (word) => parseInt(word, 16));

// The known answers that Random123 publishes for Philox4x32-10: a counter and a key, and the result.
test.each([
  ["0 0 0 0 0 0", "6627e8d5 e169c58d bc57ac4c 9b00dbd8"],
  ["ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff", "408f276d 41c83b0e a20bc7c6 6d5451fd"],
  ["243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0", "d16cfe09 94fdcceb 5001e420 24126ea1"],
])("Philox of %s", (input, result) => {
  const words = wordsOf(input);
  philox(words);
  expect(words.subarray(0, 4)).toEqual(wordsOf(result));
});
