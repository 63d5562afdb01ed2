// The package, as a page sees it. The build makes each name of the API stand for the started image's own, where
// there is one: a program that a bundler has given a second copy of the package must still reach its image.

export * from "../api/index.js";
export type { CallableJob, Job, JobResult, LaunchOptions } from "../job/options.js";
export { launch, type PageJob } from "./launch.js";
export type { Snapshot } from "./named.js";
