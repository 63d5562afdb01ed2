// Under --check, what the loader does to a program's modules.

import { self } from "../rma/image.js";
import { Instrumenter } from "../tools/check/instrument.js";
import { installHooks } from "../tools/check/script-hooks.js";
import { mapStacks } from "./stacks.js";

export class CheckedModules {
  private readonly instrumenter = new Instrumenter();

  constructor() {
    installHooks(this.instrumenter);
  }

  /** `file` is what stacks call the code. */
  instrument(code: string, file: string, map: string | undefined): string {
    const result = this.instrumenter.instrument(code, file, map);
    for (const what of this.instrumenter.unseen) self.observer!.unseen!(what);
    if (result !== undefined) mapStacks(file, result.map);
    return result?.code ?? code;
  }

  /** The program's own code uses a file, which may be a package's. */
  uses(path: string): void {
    const name = /.*node_modules[\\/]((@[^\\/]+[\\/])?[^\\/]+).*(?<!\.json)$/.exec(path)?.[1];
    if (name !== undefined) self.observer!.unseen!(`the package ${name}`);
  }
}
