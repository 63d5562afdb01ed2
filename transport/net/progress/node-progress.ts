import { Progress } from "./progress.js";

/** The progress thread's part of the wire in Node, where plain sockets become direct sockets. */
export class NodeProgress extends Progress {}
