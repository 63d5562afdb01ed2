// One-sided communication.

import type { Procedures } from "../base/objects.js";
import { communicationProcedures } from "./communication.js";
import { creationProcedures } from "./creation.js";
import { synchronisationProcedures } from "./synchronisation.js";

export { windowOf, windows } from "./window.js";

export const windowProcedures: Procedures = {
  ...creationProcedures,
  ...synchronisationProcedures,
  ...communicationProcedures,
};
