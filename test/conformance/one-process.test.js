import { describeOwnJobs, describeShared } from "./node-suite.js";

for (const images of [1, 2, 7]) describeShared({ images, processes: 1 });
describeOwnJobs("one process");
