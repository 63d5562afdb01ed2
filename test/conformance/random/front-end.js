import { equal } from "../kit/assert.js";
import { pause } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";

/**
 * The steps of a random program that look at what the runtime gave, or that the ABI spells in another way. This is how
 * they run on the TypeScript API; test/abi/random writes them into a Wasm module instead.
 */
export const API = {
  expect: equal,
  pause,
  split: (team, color, key) => team.split(color, { key }),
  deref: (api, { type }, ref) => api.deref(type, ref),

  plus(type, values, amounts) {
    const add = operator(type, "sum");
    return values.map((value, i) => add(value, amounts[i]));
  },

  /** Messages of other senders wait in `early`. */
  receive({ channel, early }, sender, check) {
    while (early[sender].length === 0) {
      const message = channel.receive();
      early[message.from].push(message.value);
    }
    check(early[sender].shift());
  },

  poll(root, flag, count) {
    while (flag().load() < count) {
      for (const failed of root.failedImages()) root.sync(failed); // Throws FAILED_IMAGE.
      pause(0.1);
    }
  },
};

/** What a front end need not have of its own. */
export const SHARED_STEPS = {
  allocate: (team, type, shape, options) => team.allocate(type, shape, options),
  storeLocal: (array, cell, value) => (array.local[cell] = value),
};
