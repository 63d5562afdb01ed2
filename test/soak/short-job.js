import { errorStop, init } from "coarray";

const world = await init();
const ending = process.argv[2];
const a = world.allocate("f64", 1 << 19, { fill: world.image + 1 });
console.log(`pid ${process.pid}`);
world.sum(a);
if (world.image === 1) {
  if (ending === "errorStop") errorStop(3);
  if (ending === "throw") throw new Error("as planned");
  if (ending === "terminate") for (;;);
}
world.sync();
export default a.at(0);
