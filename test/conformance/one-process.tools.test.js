import { describeShared } from "./node-suite.js";

// Two such heaps fill a Wasm memory, so these images lie in two.
describeShared({ images: 3, processes: 1, heap: "1500M" });
describeShared({ images: 64, processes: 1 }, ({ crowd }) => crowd);
