import { describeOwnJobs, describeShared } from "./node-suite.js";

describeShared({ images: 3, processes: 2 });
describeShared({ images: 7, processes: 3 }, /^collectives/);
describeShared({ images: 7, processes: 3, heap: "1500M", subteams: true });
describeOwnJobs("mixed");
