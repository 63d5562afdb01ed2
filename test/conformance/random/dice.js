import { ARRAYS, isBig, isFloat, range } from "../kit/helpers.js";

const SPECIAL = [0, -0, NaN, Infinity, -1.5, 2 ** 31, 2 ** 32 + 3, -(2 ** 40), 1e30];

/** Seeded random choices. */
export class Dice {
  constructor(seed) {
    this.state = Math.imul(seed ^ 0x2545f491, 0x9e3779b1);
  }

  /** A Weyl sequence through MurmurHash3's finaliser. */
  bits() {
    let x = (this.state = (this.state + 0x9e3779b9) | 0);
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    return (x ^ (x >>> 16)) >>> 0;
  }

  below(n) {
    return this.bits() % n;
  }

  between(least, most) {
    return least + this.below(most - least + 1);
  }

  chance(probability) {
    return this.bits() < probability * 2 ** 32;
  }

  pick(list) {
    return list.length > 0 ? list[this.below(list.length)] : undefined;
  }

  shuffled(list) {
    return list
      .map((item) => [this.bits(), item])
      .sort((a, b) => a[0] - b[0])
      .map(([, item]) => item);
  }

  /** At least one item, in any order. */
  some(list) {
    return this.shuffled(list).slice(0, this.between(1, list.length));
  }

  value(type) {
    if (isBig(type)) return this.chance(0.5) ? BigInt(this.between(-9, 9)) : BigInt(this.bits()) ** 2n;
    if (!isFloat(type)) return this.chance(0.5) ? this.between(-9, 9) : this.bits();
    return this.chance(0.02) ? this.pick(SPECIAL) : (this.bits() - 2 ** 31) / 7 ** this.between(5, 11);
  }

  values(type, length) {
    const period = range(Math.min(length, 251), () => this.value(type));
    const values = new ARRAYS[type](length);
    for (let i = 0; i < length; i++) values[i] = period[i % 251];
    return values;
  }
}
