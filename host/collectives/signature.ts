/** What the images of a collective must agree on, in words that also serve the error. It travels as a hash. */
export class Signature {
  readonly low: number;
  readonly high: number;

  constructor(readonly text: string) {
    let low = 0x811c9dc5 | 0;
    let high = text.length;
    for (let k = 0; k < text.length; k++) {
      const unit = text.charCodeAt(k);
      low = Math.imul(low ^ unit, 0x01000193);
      high = Math.imul(high + unit, 0x9e3779b1 | 0);
      high ^= high >>> 15;
    }
    this.low = low;
    this.high = high;
  }
}
