/** What the images of a collective must agree on, in words that also serve the error. It travels as a hash. */
export class Signature {
  low = 0x811c9dc5 | 0;
  high: number;

  constructor(private readonly words: string) {
    this.high = words.length;
    for (let k = 0; k < words.length; k++) this.mix(words.charCodeAt(k));
  }

  get text(): string {
    return this.words;
  }

  protected mix(word: number): void {
    this.low = Math.imul(this.low ^ word, 0x01000193);
    const high = Math.imul(this.high + word, 0x9e3779b1 | 0);
    this.high = high ^ (high >>> 15);
  }
}

export const DATA = new Signature("the transfer of a collective's data");
export const DONE = new Signature("the end of a collective");
export const EXPLAIN = new Signature("the report of a mismatch");
const NOTHING = new Signature("");

/** Of a call that an image has refused. All such have one hash, so a call that is wrong everywhere is no mismatch. */
export class Refusal extends Signature {
  constructor(private readonly cause: string) {
    super("a refused call");
  }

  override get text(): string {
    return `a collective with a mistake (${this.cause})`;
  }
}

/** Signatures that differ in a subject and two integers. Their words are put together only for an error. */
export class SignatureTemplate extends Signature {
  private readonly seed: Signature;
  private subject = NOTHING;
  private first = 0;
  private second = 0;

  constructor(private readonly phrase: (first: number, second: number, subject: string) => string) {
    super("");
    this.seed = new Signature(phrase(0, 0, ""));
  }

  override get text(): string {
    return this.phrase(this.first, this.second, this.subject.text);
  }

  /** Valid until the next call. */
  of(first: number, second = 0, subject = NOTHING): Signature {
    this.low = this.seed.low ^ subject.low;
    this.high = this.seed.high ^ subject.high;
    this.subject = subject;
    this.mix((this.first = first) | 0);
    this.mix((this.second = second) | 0);
    return this;
  }
}
