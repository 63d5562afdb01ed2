// Under --check, what the loader does to a program's modules.

import { self } from "../rma/image.js";
import { Instrumenter } from "../tools/check/instrument.js";
import { installHooks } from "../tools/check/script-hooks.js";
import { packageOf } from "./resolve.js";
import type { SourceText } from "./source-file.js";

export class CheckedModules {
  private readonly instrumenter = new Instrumenter();

  constructor() {
    installHooks(this.instrumenter);
  }

  /** `file` is what stacks call the code. */
  instrument({ code, map }: SourceText, file: string): SourceText {
    const result = this.instrumenter.instrument(code, file, map);
    for (const what of this.instrumenter.unseen) self.observer!.unseen!(what);
    return result ?? { code, map };
  }

  /** The program's own code uses a file, which may be a package's. */
  uses(path: string): void {
    const name = path.endsWith(".json") ? undefined : packageOf(path);
    if (name !== undefined) self.observer!.unseen!(`the package ${name}`);
  }
}
