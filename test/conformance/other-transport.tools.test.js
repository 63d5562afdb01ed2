// The placements of mixed.test.js and process-each.test.js, each under the transport that it does not have there.

import { describeOwnJobs, describeShared } from "./node-suite.js";

describeShared({ images: 3, processes: 2, transport: "shared" });
describeShared({ images: 7, processes: 3, transport: "shared" }, /^collectives/);
describeShared({ images: 7, processes: 3, transport: "websocket", heap: "1500M", subteams: true });
describeShared({ images: 3, processes: 3, transport: "websocket" });
describeOwnJobs("mixed", { transport: "shared" });
describeOwnJobs("a process for each image", { transport: "websocket" });
