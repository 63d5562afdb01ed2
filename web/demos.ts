import waves from "./demos/assembly/waves.ts?text";
import deadlock from "./demos/deadlock.ts?text";
import heat from "./demos/heat.ts?text";
import life from "./demos/life.ts?text";
import lostUpdate from "./demos/lost-update.ts?text";
import mandelbrot from "./demos/mandelbrot.ts?text";
import transpose from "./demos/transpose.ts?text";
import type { PlaygroundProgram } from "./program.js";

function demo(route: string, label: string, title: string, source: string, text: string): PlaygroundProgram {
  const lesson = text.replace(/\s+/g, " ");
  return { kind: "demo", route, label, title, source, lesson, file: `${route}.ts`, language: "typescript" };
}

export const DEMOS: readonly PlaygroundProgram[] = [
  demo(
    "heat",
    "Heat",
    "Heat with halos",
    heat,
    `Every image runs this same program, and owns one band of the plate. A cell needs its neighbours, so in each step
    an image puts its edge rows into the halos of the images above and below; nobody receives. Click the plate to
    warm it; remove the puts, and heat vanishes at the borders.`,
  ),
  demo(
    "life",
    "Life",
    "Game of Life on a grid of images",
    life,
    `A coshape arranges the images in rows and columns, so that a neighbour is named by two cosubscripts. The left
    and right edges of a tile are strided in memory, yet each is one section and one put. Watch gliders change colour
    as they cross from one image to the next.`,
  ),
  demo(
    "transpose",
    "Transpose",
    "Transposing a distributed matrix",
    transpose,
    `Each image owns a band of rows, and needs one block from every image. It takes the block itself, transposed on
    the way, while the owner does nothing. Colours say where an element started; the traffic matrix fills up, since
    all talk to all.`,
  ),
  demo(
    "mandelbrot",
    "Mandelbrot",
    "Mandelbrot with an atomic work counter",
    mandelbrot,
    `Rows through the set cost far more than rows beside it, so equal shares would leave images idle. Instead each
    takes the next rows from an atomic counter on image 0, and puts the result where it belongs. The stripes say who
    computed a row; the frames say who owns it.`,
  ),
  demo(
    "lost-update",
    "Lost update",
    "A lost update, with and without a lock",
    lostUpdate,
    `Reading a counter and writing it back are two steps. When two images read the same value, one increment is lost
    and the ledger stays short. With a lock around both steps every ticket counts, but the images take turns. “Check
    for races” names the faulty lines.`,
  ),
  demo(
    "deadlock",
    "Deadlock",
    "Dining philosophers in deadlock",
    deadlock,
    `Each image takes the fork on its left, and then waits for the one on its right, which its neighbour will never
    put down. The runtime sees that all are waiting, and says who waits for what, and where. Take the forks in one
    order, as the comment suggests, and all get to eat.`,
  ),
  {
    ...demo(
      "waves",
      "AssemblyScript",
      "Waves, compiled to WebAssembly",
      waves,
      `This one is AssemblyScript. The page loads the compiler, builds a Wasm module, and runs it on the same runtime,
      through the imports that any compiler can target. Each image has a memory of its own, and the ripples cross
      between them by way of the halos.`,
    ),
    language: "assemblyscript",
  },
];
