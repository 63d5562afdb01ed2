import { describeOwnJobs, describeShared, inFile } from "./node-suite.js";

describeShared({ images: 3, processes: 2, transport: "websocket" });
for (const transport of ["shared", "websocket"]) {
  describeShared({ images: 7, processes: 3, transport }, inFile("collectives"));
  describeShared({ images: 7, processes: 3, transport, heap: "1500M", subteams: true });
  describeOwnJobs("mixed", { transport });
}
