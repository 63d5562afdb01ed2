import { describeOwnJobs, describeShared } from "./node-suite.js";

for (const images of [1, 2, 3, 7, 64]) describeShared({ images, processes: 1 });
describeShared({ images: 7, processes: 1, subteams: true });
// Two such heaps fill a Wasm memory, so these images lie in two.
describeShared({ images: 3, processes: 1, heap: "1500M" });
describeOwnJobs("one process", () => 1);
