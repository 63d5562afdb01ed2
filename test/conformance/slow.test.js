// The cases that move gibibytes or repeat for many seconds.

import { describeOwnJobs } from "./node-suite.js";

for (const placement of ["one process", "a process for each image", "mixed"])
  describeOwnJobs(placement, { slow: true });
