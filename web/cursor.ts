import { byId, element, placed } from "./dom.js";

const STEPS: Record<string, readonly [down: number, across: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  Home: [0, -Infinity],
  End: [0, Infinity],
  PageUp: [-Infinity, 0],
  PageDown: [Infinity, 0],
};
const SHIFTED_STEP = 10;

/** The cell of a picture that the pointer or the keyboard is at. The page's readout says what is there. */
export class PictureCursor {
  private readonly mark = element("div", { className: "cursor", hidden: true });
  private readonly readout = byId("readout");
  private rows = 0;
  private columns = 0;
  private y = 0;
  private x = 0;

  constructor(
    frame: HTMLElement,
    private readonly describe: (y: number, x: number) => string,
    onPress?: (y: number, x: number) => void,
  ) {
    const press = (): void => void (this.mark.hidden || onPress?.(this.y, this.x));
    const follow = ({ clientX, clientY }: PointerEvent): void => {
      const { left, top, width, height } = frame.getBoundingClientRect();
      this.moveTo(((clientY - top) / height) * this.rows, ((clientX - left) / width) * this.columns);
    };
    Object.assign(frame, { tabIndex: 0, role: "application" }).append(this.mark);
    frame.onpointermove = follow;
    frame.onpointerdown = (event) => (follow(event), press());
    // A finger leaves as soon as it has pointed.
    frame.onpointerleave = ({ pointerType }) =>
      pointerType === "mouse" && document.activeElement !== frame && this.hide();
    frame.onfocus = () => this.moveTo(this.y, this.x);
    frame.onblur = () => this.hide();
    frame.onkeydown = (event) => {
      const step = STEPS[event.key]?.map((cells) => cells * (event.shiftKey ? SHIFTED_STEP : 1));
      if (event.ctrlKey || event.metaKey || event.altKey || !(step || ["Enter", " "].includes(event.key))) return;
      event.preventDefault();
      if (step === undefined) return press();
      this.moveTo(this.y + step[0], this.x + step[1]);
      byId("spoken").textContent = this.readout.textContent;
    };
  }

  /** The cursor goes to the middle. */
  resize(rows: number, columns: number): void {
    [this.rows, this.columns, this.y, this.x] = [rows, columns, Math.floor(rows / 2), Math.floor(columns / 2)];
    if (!this.mark.hidden) this.moveTo(this.y, this.x);
  }

  refresh(): void {
    if (!this.mark.hidden) this.readout.textContent = this.describe(this.y, this.x);
  }

  private moveTo(y: number, x: number): void {
    const { rows, columns } = this;
    if (rows * columns === 0) return this.hide();
    const within = (position: number, count: number): number => Math.max(0, Math.min(count - 1, Math.floor(position)));
    [this.y, this.x] = [within(y, rows), within(x, columns)];
    // The page has one readout, and so one cursor.
    for (const mark of document.querySelectorAll<HTMLElement>(".cursor")) mark.hidden = mark !== this.mark;
    placed(this.mark, [this.y, this.y + 1, rows], [this.x, this.x + 1, columns]);
    this.refresh();
  }

  private hide(): void {
    if (!this.mark.hidden) this.readout.textContent = "";
    this.mark.hidden = true;
  }
}
