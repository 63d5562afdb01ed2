// The conformance cases under the placements that take too long for every run.

import { describeShared } from "../conformance/node-suite.js";

describeShared({ images: 3, processes: 1 });
describeShared({ images: 7, processes: 1, subteams: true });
describeShared({ images: 64, processes: 1 });
for (const transport of ["shared", "websocket"]) {
  describeShared({ images: 7, processes: 7, transport });
  describeShared({ images: 7, processes: 3, transport, heap: "1500M" });
  describeShared({ images: 64, processes: 3, transport });
}
