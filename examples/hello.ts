// Every image stores a number, and image 0 reads them all.
//   coarray run -n 4 hello.ts
import { errorStop, init } from "coarray";

const world = await init();
const square = world.allocate("i32", 1, { name: "square" });
square.local[0] = world.image ** 2;
world.sync();

if (world.image === 0) {
  for (let image = 0; image < world.size; image++) {
    const value = square.on(image).at(0);
    if (value !== image ** 2) errorStop(`hello: image ${image} holds ${value}`);
    console.log(`Hello from image ${image} of ${world.size}, which holds ${value}`);
  }
}
