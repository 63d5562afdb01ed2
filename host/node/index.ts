// The package, as Node sees it.

import { init as worldTeam } from "../api/index.js";
import type { CallableJob, LaunchOptions } from "../job/options.js";
import { startAlone } from "./alone.js";

export * from "../api/index.js";
export type { CallableJob, Job, JobResult, LaunchOptions } from "../job/options.js";

/** Joins the job, and gives the team of all its images. Under plain `node`, the job is this one image. */
export async function init(): ReturnType<typeof worldTeam> {
  startAlone();
  return worldTeam(...(arguments as unknown as []));
}

/**
 * Starts a job that runs `program`, a path or a file URL, and resolves once its memory is reserved and all its
 * processes have joined. It never blocks the calling thread.
 */
export async function launch(program: string | URL, options?: LaunchOptions): Promise<CallableJob> {
  return (await import("./launch.js")).launchInNode(program, options);
}
