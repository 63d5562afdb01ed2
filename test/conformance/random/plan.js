import { range } from "../kit/helpers.js";
import { Dice } from "./dice.js";
import { API, SHARED_STEPS } from "./front-end.js";

/**
 * A random program, as it is being written.
 *
 * The program is one sequence of actions, which the model carries out one after the other on plain arrays. Every
 * image writes the same sequence from the same seed, and keeps its own steps, each with the answer that the model
 * gave. Vector clocks say which accesses would race when the images run at once, and the writer puts just one
 * synchronisation between them, so a wrong order in the runtime shows as a wrong value.
 */
export class Plan {
  steps = [];
  arrays = [];
  /** The subteams that exist on this image, as the program runs. */
  formed = new Set();
  names = 0;
  current = "";

  constructor(team, api, seed, options) {
    this.api = api;
    this.front = { ...SHARED_STEPS, ...(options.front ?? API) };
    this.seed = seed;
    this.options = options;
    this.dice = new Dice(seed);
    this.me = team.image;
    this.delays = new Dice(seed + 7919 * (team.image + 1));
    this.clocks = range(team.size, (image) => range(team.size, (other) => (other === image ? 1 : 0)));
    /** A team of the model lists its members by their numbers in the root. `real` is set when the program runs. */
    this.root = { name: "root", members: range(team.size), real: team, tools: [] };
    this.teams = [this.root];
  }

  name(prefix) {
    return prefix + this.names++;
  }

  /** Adds a step to the program of one image, or of several. */
  on(images, text, run) {
    if (images === this.me || images.includes?.(this.me)) this.steps.push({ text, run });
  }

  /** Adds a step that gets the steps that `write` adds as a function to call. */
  around(images, text, write, run) {
    if (!images.includes(this.me)) return write();
    const outer = this.steps;
    const inner = (this.steps = []);
    write();
    this.steps = outer;
    this.on(images, text, () => run(() => this.run(inner)));
  }

  run(steps = this.steps) {
    for (const { text, run } of steps) {
      if (this.options.delays && this.delays.chance(0.02)) this.front.pause(this.delays.below(20) / 10);
      this.current = text;
      this.options.log?.(text);
      run();
    }
  }

  expect(actual, expected) {
    this.front.expect(actual, expected, `seed ${this.seed}, ${this.current}`);
  }

  /** What the senders have done so far comes before what the receivers do from now on. */
  order(senders, receivers = senders) {
    const known = this.clocks.map((_, image) => Math.max(...senders.map((sender) => this.clocks[sender][image])));
    for (const image of receivers) this.clocks[image] = this.clocks[image].map((time, i) => Math.max(time, known[i]));
    for (const image of senders) this.clocks[image][image]++;
  }

  collective(team, text, run) {
    this.on(team.members, `${team.name}: ${text}`, () => run(team.real));
    this.order(team.members);
  }

  now(image) {
    return { image, time: this.clocks[image][image] };
  }

  knows(image, moment) {
    return this.clocks[image][moment.image] >= moment.time;
  }

  /**
   * An earlier access to a part that would race with this one. Accesses of one `kind` other than "write" commute.
   * `cells` is null for the whole part.
   */
  rival(image, part, cells, kind) {
    part.accesses = part.accesses.filter((access) => this.clocks.some((_, other) => !this.knows(other, access)));
    return part.accesses.find(
      (access) =>
        !this.knows(image, access) &&
        (kind === "write" || kind !== access.kind) &&
        (!cells || !access.cells || cells.some((cell) => access.cells.has(cell))),
    );
  }

  record(image, part, cells, kind) {
    part.accesses.push({ ...this.now(image), kind, cells: cells && cells.length < 1000 ? new Set(cells) : null });
  }
}
