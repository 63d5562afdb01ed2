import { describeOwnJobs, describeShared } from "./node-suite.js";

for (const images of [1, 2, 7]) describeShared({ images, processes: 1 });
// Two such heaps fill a Wasm memory, so these images lie in two.
describeShared({ images: 3, processes: 1, heap: "1500M" });
describeShared(
  { images: 64, processes: 1 },
  /on any image|ticket|sync separates|one step|sender's order|one tree|of any size|image order|linked lists|nest down|no CPU/,
);
describeOwnJobs("one process");
