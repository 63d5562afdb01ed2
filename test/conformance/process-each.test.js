import { describeShared } from "./node-suite.js";

// On two cores, only here do images spin, and so read their own sockets.
describeShared({ images: 2, processes: 2, transport: "websocket" });
