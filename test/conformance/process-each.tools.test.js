import { describeOwnJobs, describeShared } from "./node-suite.js";

describeShared({ images: 2, processes: 2, transport: "shared" });
for (const transport of ["shared", "websocket"]) {
  describeShared({ images: 3, processes: 3, transport });
  describeOwnJobs("a process for each image", { transport });
}
