import { startImage } from "../teams/world.js";
import type { ImageSide } from "../job/image-side.js";
import { watchDisposal } from "../job/modules.js";
import { CheckedModules } from "./checking.js";
import { mapExitToEndings } from "./exit.js";
import * as api from "./index.js";
import { Loader } from "./loader.js";
import type { NodeStart } from "./spec.js";

/** Runs a TypeScript or JavaScript program as this worker's image. */
export async function runScript(host: ImageSide, { spec, image, port }: NodeStart): Promise<void> {
  startImage(host);
  watchDisposal(host);
  let evaluated = false;
  mapExitToEndings(host, () => evaluated);
  const checked = spec.observe?.check ? new CheckedModules() : undefined;
  const loader = new Loader(spec.program, api, port, spec.inspect?.image === image, checked, spec.pinned);
  const module = await loader.linkMain();
  host.exports = module.namespace;
  await loader.evaluate(module);
  evaluated = true;
}
