import { cases as args } from "./arguments.js";
import { cases as axes } from "./axes.js";
import { cases as basics } from "./basics.js";
import { cases as collectives } from "./collectives.js";
import { cases as components } from "./components.js";
import { cases as compute } from "./compute.js";
import { cases as datatypes } from "./datatypes.js";
import { cases as distributed } from "./distributed.js";
import { cases as endings } from "./endings.js";
import { cases as failures } from "./failures.js";
import { cases as globalCompute } from "./global-compute.js";
import { cases as indexed } from "./indexed.js";
import { cases as mailboxes } from "./mailboxes.js";
import { cases as memory } from "./memory.js";
import { cases as messages } from "./messages.js";
import { cases as mismatch } from "./mismatch.js";
import { cases as order } from "./order.js";
import { cases as plainData } from "./plain-data.js";
import { cases as publicCalls } from "./public-calls.js";
import { cases as random } from "./random.js";
import { cases as records } from "./records.js";
import { cases as sections } from "./sections.js";
import { cases as sync } from "./sync.js";
import { cases as teams } from "./teams.js";
import { cases as transfers } from "./transfers.js";
import { cases as updates } from "./updates.js";
import { cases as wholeElements } from "./whole-elements.js";
import { cases as windowEpochs } from "./window-epochs.js";
import { cases as windowModels } from "./window-models.js";
import { cases as windowReferences } from "./window-references.js";

export const cases = [
  basics,
  sections,
  transfers,
  indexed,
  updates,
  wholeElements,
  args,
  publicCalls,
  order,
  sync,
  collectives,
  mismatch,
  plainData,
  memory,
  components,
  teams,
  random,
  windowModels,
  windowEpochs,
  windowReferences,
  datatypes,
  records,
  distributed,
  compute,
  axes,
  globalCompute,
  mailboxes,
  messages,
  endings,
  failures,
].flat();
