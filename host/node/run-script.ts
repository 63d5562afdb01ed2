import { fileURLToPath } from "node:url";
import { startImage } from "../teams/world.js";
import type { ImageSide } from "../job/image-side.js";
import { watchDisposal } from "../job/modules.js";
import { CheckedModules } from "./checking.js";
import { mapExitToEndings } from "./exit.js";
import * as api from "./index.js";
import { Loader } from "./loader.js";
import type { MapNotice } from "./profiles.js";
import { SourceFiles } from "./source-file.js";
import type { NodeStart } from "./spec.js";

/** Runs a TypeScript or JavaScript program as this worker's image. */
export async function runScript(host: ImageSide, { spec, image, port }: NodeStart): Promise<void> {
  startImage(host);
  watchDisposal(host);
  let evaluated = false;
  mapExitToEndings(host, () => evaluated);
  const files = new SourceFiles(port, spec.pinned);
  await new Loader(files.at(fileURLToPath(spec.program)), files, {
    api,
    debugged: spec.inspect?.image === image,
    checked: spec.observe?.check ? new CheckedModules() : undefined,
    mapped:
      spec.profiles === undefined
        ? undefined
        : (file, map) => port.postMessage({ kind: "map", file, map } satisfies MapNotice),
    expose: (exports) => (host.exports = exports),
  }).run();
  evaluated = true;
}
