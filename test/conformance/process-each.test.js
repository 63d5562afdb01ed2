import { describeOwnJobs, describeShared } from "./node-suite.js";

describeShared({ images: 3, processes: 3 });
describeOwnJobs("a process for each image", (images) => images);
