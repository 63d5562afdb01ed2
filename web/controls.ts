import { MOST_PAGE_IMAGES } from "../host/browser/site-settings.js";
import { byId } from "./dom.js";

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

  constructor(
    images: number,
    private readonly onChange: (settings: Settings) => void,
  ) {
    this.images.append(...IMAGE_COUNTS.map((count) => new Option(String(count))));
    this.images.onchange = this.check.onchange = this.slider.oninput = () => this.changed();
    this.set({ images });
  }

  get settings(): Settings {
    return { images: Number(this.images.value), check: this.check.checked, pace: PACES[this.slider.valueAsNumber] };
  }

  /** A value that the controls cannot hold is left out. */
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
