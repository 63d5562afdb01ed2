// A random program on nested derived types, written twice: with coarrays, and with one array in the place of the images.
// In each step every image runs the same statements, and none reads what another writes. Each then notes a digest.
import { Dice } from "../../conformance/random/dice.js";
import { digestOf, moduleOf, randomTypes } from "./types.js";

/** A statement names a variable as `{name}` on its own image, or as `{name@image}`, with any subscripts after the name. */
const VARIABLE = /\{([^{}@]+)(?:@(\w+))?\}/g;
const withCoarrays = (text) => text.replace(VARIABLE, (_, name, image) => (image ? `${name}[${image}]` : name));
const withOneArray = (text) => text.replace(VARIABLE, (_, name, image) => `world(${image ?? "me"})%${name}`);

const guarded = (guards, lines) => [
  ...guards.map((guard) => `if (${guard}) then`),
  ...lines,
  ...guards.map(() => "end if"),
];
const note = (part, x) => `h = mix(h, ${digestOf(part, x)})`;

class Steps {
  constructor(dice, types) {
    this.dice = dice;
    this.types = types;
  }

  /** The variables of each type: `a` and `b(2)` are static coarrays, `c` an allocatable one, and `m` is no coarray. */
  root(letters, image, type = this.dice.pick(this.types)) {
    const letter = this.dice.pick([...letters]);
    const name = `${letter}${type.name}${letter === "b" ? `(${this.dice.between(1, 2)})` : ""}`;
    return { text: `{${name}${image ? `@${image}` : ""}}`, part: { type, rank: 0 }, guards: [], letter };
  }

  /** A designator that `wanted` accepts. Its guards make sure of all but the last component's allocation. */
  path(letters, image, wanted) {
    for (let tries = 0; tries < 200; tries++) {
      let path = this.root(letters, image);
      while (path.part.type && !(wanted(path.part) && this.dice.chance(0.6))) {
        const { text, guards } = this.element(path);
        const part = this.dice.pick(path.part.type.components);
        path = { ...path, text: `${text}%${part.name}`, guards, part };
      }
      if (wanted(path.part)) return path;
    }
    return undefined;
  }

  allocated({ text, guards, part }) {
    return part.allocatable ? [...guards, `allocated(${text})`] : guards;
  }

  element(path) {
    const { text, part } = path;
    if (part.rank === 0) return { text, guards: this.allocated(path) };
    const at = this.dice.between(0, 1);
    const guards = [
      ...this.allocated(path),
      `size(${text}) > 0`,
      `lbound(${text}, 1) <= ${at}`,
      `ubound(${text}, 1) >= ${at}`,
    ];
    return { text: `${text}(${at}${part.rank === 2 ? ", 0" : ""})`, guards };
  }

  /** A source, and a target in another variable that it can be assigned to. */
  pair(from, image, to) {
    const source = this.path(from, image, () => true);
    const { type, leaf, rank } = source.part;
    const fits = (part) =>
      part.type === type && part.leaf === leaf && part.rank === rank && (rank === 0 || part.allocatable);
    const target = this.path(to.replace(source.letter, ""), undefined, fits);
    return target && { source, target, guards: [...this.allocated(source), ...target.guards] };
  }

  neighbour() {
    return this.dice.pick(["left", "right", "me", "1"]);
  }

  fill() {
    const { text, guards } = this.element(this.path("abcm", undefined, (part) => part.type));
    return [guarded(guards, [`seed = ${this.dice.below(9999)} + me`, `call fill(${text}, seed)`])];
  }

  assign(image) {
    const pair = this.pair(image ? "abc" : "abcm", image, "abcm");
    if (!pair) return [];
    const { source, target, guards } = pair;
    const isCut = source.part.rank === 1 && this.dice.chance(0.3);
    const cut = isCut ? `(ubound(${source.text}, 1):lbound(${source.text}, 1):-1)` : "";
    return [guarded(guards, [`${target.text} = ${source.text}${cut}`, note(target.part, target.text)])];
  }

  get() {
    return this.assign(this.neighbour());
  }

  argument() {
    const source = this.path("abc", this.neighbour(), () => true);
    return [guarded(this.allocated(source), [note(source.part, source.text)])];
  }

  source() {
    const pair = this.pair("abc", this.neighbour(), "abcm");
    if (!pair?.target.part.allocatable) return [];
    const { source, target, guards } = pair;
    const x = target.text;
    const lines = [
      `if (allocated(${x})) deallocate (${x})`,
      `allocate (${x}, source=${source.text})`,
      note(target.part, x),
    ];
    return [guarded(guards, lines)];
  }

  put() {
    const target = this.path("abc", "right", (part) => part.leaf && part.leaf !== "string");
    const { text, guards } = this.dice.chance(0.5)
      ? this.element(target)
      : { ...target, guards: this.allocated(target) };
    return [guarded(guards, [`${text} = me + ${this.dice.below(99)}`])];
  }

  deallocate() {
    const target = this.path("abc", undefined, (part) => part.allocatable);
    return [guarded(this.allocated(target), [`deallocate (${target.text})`])];
  }

  broadcast() {
    const { text, part } = this.root("abcm");
    const from = this.dice.pick(["1", "images"]);
    const model = [`if (me /= ${from}) ${text} = ${text.replace("}", `@${from}}`)}`];
    return [{ real: [`call co_broadcast(${text}, ${from})`], model }, [note(part, text)]];
  }

  /** A coarray that ends with its block, its team or a DEALLOCATE, while other images may still be reading it. */
  scope() {
    const source = this.root("abcm");
    const { part } = source;
    const ending = this.dice.pick(["block", "team", "deallocate"]);
    const begin = this.dice.chance(0.5)
      ? ["allocate (inner[*])", `inner = ${source.text}`, "sync all"]
      : [`allocate (inner[*], source=${source.text})`];
    const body = [...begin, note(part, "inner[right]"), ...(ending === "deallocate" ? ["deallocate (inner)"] : [])];
    const within = ending === "team" ? ["change team (everyone)", ...body, "end team"] : body;
    const real = ["block", `type(${part.type.name}), allocatable :: inner[:]`, ...within, "end block"];
    return [{ real, model: [note(part, source.text.replace("}", "@right}"))] }];
  }
}

const KINDS = [
  "fill",
  "fill",
  "assign",
  "get",
  "get",
  "get",
  "argument",
  "source",
  "put",
  "deallocate",
  "broadcast",
  "scope",
];

/** Both print a line for each image and phase, and `coarrays` also the blocks that are left in the heap. */
export function randomProgram(seed, count) {
  const dice = new Dice(seed);
  const types = randomTypes(dice, dice.between(2, 4));
  const steps = new Steps(dice, types);
  const variables = types.flatMap(({ name }) => [`a${name}`, `b${name}(1)`, `b${name}(2)`, `c${name}`, `m${name}`]);
  const phases = [
    variables.flatMap((name, k) => [`seed = ${k} + 100 * me`, `call fill({${name}}, seed)`]),
    ...Array.from({ length: count }, () => steps[dice.pick(KINDS)]()).flat(),
    variables.flatMap((name) => [`h = mix(h, digest({${name}}))`, `call clear({${name}})`]),
  ];
  const each = (declaration) => types.map(({ name }) => declaration(name)).join("\n");
  const common = `implicit none\ninteger :: me, images, left, right, seed, h, phase`;
  const neighbours = "left = modulo(me - 2, images) + 1; right = modulo(me, images) + 1";
  const print = `print "(3(i0, :, 1x))",`;

  const coarrays = `${moduleOf(types)}
program with_coarrays
use iso_fortran_env
use random_types
use checks, only: heap_in_use
${common}, before, digests(${phases.length})
type(team_type) :: everyone
${each((t) => `type(${t}) :: a${t}[*], b${t}(2)[*], m${t}\ntype(${t}), allocatable :: c${t}[:]`)}
me = this_image(); images = num_images(); ${neighbours}
form team (1, everyone)
before = heap_in_use()
${each((t) => `allocate (c${t}[*])`)}
${phases.map((phase, k) => `h = 0\n${withCoarrays((phase.real ?? phase).join("\n"))}\ndigests(${k + 1}) = h\nsync all`).join("\n")}
${each((t) => `deallocate (c${t})`)}
before = heap_in_use() - before
if (before /= 0) print "(i0, a)", before, " blocks are left in the heap"
${print} (phase, me, digests(phase), phase = 1, size(digests))
end program
`;

  const loop = (phase, k) =>
    `do me = 1, images\nh = 0; ${neighbours}\n${withOneArray((phase.model ?? phase).join("\n"))}\n${print} ${k + 1}, me, h\nend do`;
  const model = `${moduleOf(types)}
program with_one_array
use random_types
${common}
type image
${each((t) => `type(${t}) :: a${t}, b${t}(2), c${t}, m${t}`)}
end type
type(image), allocatable :: world(:)
read *, images
allocate (world(images))
${phases.map(loop).join("\n")}
end program
`;
  return { coarrays, model };
}
