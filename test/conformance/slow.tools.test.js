// The cases that move gibibytes or repeat for many seconds.

import { describeOwnJobs } from "./node-suite.js";

describeOwnJobs("one process", { slow: true });
for (const transport of ["shared", "websocket"]) {
  for (const placement of ["a process for each image", "mixed"]) describeOwnJobs(placement, { slow: true, transport });
}
