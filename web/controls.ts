import { DEFAULT_PAGE_IMAGES, MOST_PAGE_IMAGES } from "../host/browser/site-settings.js";
import { byId } from "./dom.js";
import type { PlaygroundProgram } from "./program.js";
import { site, SITE_PATH } from "./site.js";
import { loadJson, store } from "./storage.js";

const IMAGE_COUNTS = [1, 2, 3, 4, 6, 8, 12, 16];
/** Microseconds that each transfer is made to take, for each position of the slider. */
const PACES = [0, 500, 5000, 40_000, 250_000];

export interface Settings {
  readonly images: number;
  readonly check: boolean;
  /** Microseconds for each transfer. */
  readonly pace: number;
}

/** How a program is to run. */
export class Controls {
  private readonly images = byId<HTMLSelectElement>("images");
  private readonly check = byId<HTMLInputElement>("check");
  private readonly slider = byId<HTMLInputElement>("slow");
  /** The storage key of the reader's choices for the program that is open. */
  private key = "";

  constructor(private readonly onChange: (settings: Settings) => void) {
    this.images.append(...IMAGE_COUNTS.map((count) => new Option(String(count))));
    this.images.onchange =
      this.check.onchange =
      this.slider.oninput =
        () => {
          store(this.key, JSON.stringify(this.settings));
          this.changed();
        };
  }

  /**
   * Sets what the reader last chose. Each exercise has its own choices, so that it opens as its text assumes. A site
   * that is given another number of images starts afresh.
   */
  open({ exercise, route, course = "" }: PlaygroundProgram): void {
    const scope = exercise ? `${route}&course=${course}` : (site.program?.file ?? "");
    this.key = `coarray-controls-v1:${SITE_PATH}#${scope}&images=${site.images}`;
    // Unless the teacher has chosen one, the number must be one that the exercise is meant for.
    const counts = exercise && site.images === DEFAULT_PAGE_IMAGES ? exercise.counts.toSorted((a, b) => a - b) : [];
    const images = counts.find((count) => count >= site.images) ?? counts.at(-1) ?? site.images;
    this.set({ images, check: false, pace: 0, ...loadJson<Settings>(this.key) });
  }

  get settings(): Settings {
    return { images: Number(this.images.value), check: this.check.checked, pace: PACES[this.slider.valueAsNumber] };
  }

  /** Sets the controls without keeping it as the reader's choice. A value that the controls cannot hold is left out. */
  set(settings: Partial<Settings>): void {
    const { images, check, pace } = { ...this.settings, ...settings };
    if (Number.isInteger(images) && images >= 1 && images <= MOST_PAGE_IMAGES) {
      const next = [...this.images.options].find(({ value }) => Number(value) >= images);
      if (next?.value !== String(images)) this.images.add(new Option(String(images)), next);
      this.images.value = String(images);
    }
    this.check.checked = check;
    if (PACES.includes(pace)) this.slider.valueAsNumber = PACES.indexOf(pace);
    this.changed();
  }

  private changed(): void {
    const { settings } = this;
    const text = settings.pace === 0 ? "full speed" : `${settings.pace / 1000} ms for each transfer`;
    this.slider.title = this.slider.ariaValueText = text;
    this.onChange(settings);
  }
}
