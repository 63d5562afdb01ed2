// What npz.ts takes from fflate. This build of it has no worker threads, and serves under Node too.

export { unzipSync, ZipPassThrough } from "fflate/browser";
