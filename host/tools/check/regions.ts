// From an address in this image's memory to the segments that have it. A window can lie over a coarray, so there may be several.

export interface CheckedRegion {
  readonly segment: string;
  readonly name: string;
  readonly low: number;
  readonly high: number;
  /** The address that offset 0 of the segment has. */
  readonly origin: number;
}

/** Regions are looked up by pages of this many bytes. */
export const REGION_PAGE = 2 ** 16;
const NONE: readonly CheckedRegion[] = [];

export class Regions {
  private readonly byKey = new Map<string, CheckedRegion>();
  private readonly byPage = new Map<number, CheckedRegion[]>();

  add(key: string, region: CheckedRegion): void {
    if (this.byKey.has(key)) return;
    this.byKey.set(key, region);
    for (const page of pagesOf(region)) this.byPage.set(page, [...this.onPage(page), region]);
  }

  remove(key: string): void {
    const region = this.byKey.get(key);
    this.byKey.delete(key);
    for (const page of region ? pagesOf(region) : []) {
      const others = this.onPage(page).filter((other) => other !== region);
      if (others.length > 0) this.byPage.set(page, others);
      else this.byPage.delete(page);
    }
  }

  /** Those that may have `address`. */
  near(address: number): readonly CheckedRegion[] {
    return this.onPage(Math.floor(address / REGION_PAGE));
  }

  private onPage(page: number): readonly CheckedRegion[] {
    return this.byPage.get(page) ?? NONE;
  }
}

function* pagesOf({ low, high }: CheckedRegion): Generator<number> {
  for (let page = Math.floor(low / REGION_PAGE); page * REGION_PAGE < high; page++) yield page;
}
