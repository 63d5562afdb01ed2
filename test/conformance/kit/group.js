/**
 * A named group of conformance cases. A body is `(team, api, placement) => {}`, may be async, and runs on every
 * image: `api` is the package's exports, and `placement` is `{ images, processes, transport, heap }`.
 *
 * `test(name, options?, body)` shares a job with other cases, and must leave every image running.
 *   min, max  team sizes that the case is for (default: all)
 *   world     true if `team` must be the world; otherwise the case is also run in sibling subteams
 *   crowd     true if the case is also run on 64 images
 *   node      true if the case uses `process`
 *   when      (placement) => whether the case applies
 *
 * `job(name, options, body)` has a job to itself, and `team` is the world.
 *   images    how many (required); `heap`, `node` and `when` as above
 *   slow      true if it takes several seconds: `npm run test:tools` runs it then, and not `npm test`
 *   exitCode  a number, or "nonzero" (default 0)
 *   finish    the images that must reach the end of the body, and no others
 *             (default: all for exit code 0, otherwise not checked)
 *   output    patterns that the job's output must match; `once`: exactly once; `never`: not at all
 */
export function group(title) {
  const cases = [];
  const add =
    (ownJob) =>
    (name, ...rest) => {
      const body = rest.pop();
      cases.push({ ...rest[0], id: `${title}: ${name}`, ownJob, body });
    };
  return { cases, test: add(false), job: add(true) };
}
