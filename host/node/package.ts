// dist/index.js: the package, and the entry point of an image's thread. They are one module, since V8 inlines and folds
// less across modules: in chunks, a put of one element takes a tenth longer.

import { workerData } from "node:worker_threads";
import { runImage } from "./worker.js";

export * from "./index.js";

if (workerData?.entry === import.meta.url) void runImage(workerData);
