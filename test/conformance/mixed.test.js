import { describeOwnJobs, describeShared } from "./node-suite.js";

describeShared({ images: 3, processes: 2, transport: "websocket" });
describeShared({ images: 7, processes: 3, transport: "websocket" }, /^collectives/);
describeShared({ images: 7, processes: 3, transport: "shared", heap: "1500M", subteams: true });
describeOwnJobs("mixed", { transport: "websocket" });
