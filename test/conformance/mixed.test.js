import { describeShared } from "./node-suite.js";

describeShared({ images: 3, processes: 2, transport: "shared" });
