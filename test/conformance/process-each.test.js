import { describeOwnJobs, describeShared } from "./node-suite.js";

// On two cores, only here do images spin, and so use direct sockets.
describeShared({ images: 2, processes: 2 });
describeShared({ images: 3, processes: 3 });
describeOwnJobs("a process for each image");
