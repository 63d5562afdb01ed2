import { describeOwnJobs, describeShared } from "./node-suite.js";

// On two cores, only here do images spin, and so read their own sockets.
describeShared({ images: 2, processes: 2, transport: "websocket" });
describeShared({ images: 2, processes: 2, transport: "shared" });
describeShared({ images: 3, processes: 3, transport: "shared" });
describeOwnJobs("a process for each image", { transport: "shared" });
