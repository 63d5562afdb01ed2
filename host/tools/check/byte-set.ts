// A set of addresses, for accesses that keep no stride and may come back to the same bytes many times.

const PAGE = 2 ** 12;
const MOST_PAGES = 2 ** 12;

export class ByteSet {
  /** By the number of a page: a bit for each of its bytes. */
  private readonly pages = new Map<number, Int32Array>();
  private latest = -1;
  private bits = new Int32Array(0);

  get full(): boolean {
    return this.pages.size >= MOST_PAGES;
  }

  add(address: number, bytes: number): void {
    while (bytes > 0) {
      const page = Math.floor(address / PAGE);
      if (page !== this.latest) this.open(page);
      const at = (address - page * PAGE) | 0;
      const length = Math.min(bytes, 32 - (at & 31));
      this.bits[at >> 5] |= (-1 >>> (32 - length)) << (at & 31);
      address += length;
      bytes -= length;
    }
  }

  /** Gives the bytes as pieces, of which none crosses the end of a page. */
  forEach(visit: (address: number, bytes: number) => void): void {
    this.pages.forEach((bits, page) => {
      for (let low = find(bits, 0, 0), high; low < PAGE; low = find(bits, high, 0)) {
        high = find(bits, low, -1);
        visit(page * PAGE + low, high - low);
      }
    });
  }

  private open(page: number): void {
    if (!this.pages.has(page)) this.pages.set(page, new Int32Array(PAGE / 32));
    this.bits = this.pages.get(page) as Int32Array<ArrayBuffer>;
    this.latest = page;
  }
}

/** The first bit from `from` on that is not as in `passed`, which is 0 or -1; or `PAGE`. */
function find(bits: Int32Array, from: number, passed: number): number {
  for (let at = from; at < PAGE; at = (at | 31) + 1) {
    const rest = (bits[at >> 5] ^ passed) >>> (at & 31);
    if (rest !== 0) return at + 31 - Math.clz32(rest & -rest);
  }
  return PAGE;
}
