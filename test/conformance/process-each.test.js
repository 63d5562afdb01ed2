import { describeOwnJobs, describeShared } from "./node-suite.js";

for (const images of [2, 3, 7]) describeShared({ images, processes: images });
describeOwnJobs("a process for each image", (images) => images);
