// What the images of a team settle before they have a window: its model, that all have room, and every part's size.

import { OpCode } from "../../transport/memory/types.js";
import { reduceNumber } from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import type { Measures } from "../arrays/overlay.js";
import { checkName, checkOptions } from "../base/arguments.js";
import { failShortage } from "../teams/symmetric.js";
import type { Group } from "../teams/group.js";
import { Exposure, isInHeap, sizeOf, type Backing } from "./exposure.js";
import { checkDispUnit, checkFlag, checkModel, type WindowModel, type WindowOptions } from "./options.js";

export interface Survey {
  readonly model: WindowModel;
  readonly name: string | undefined;
  readonly exposure: Exposure;
  /** By index; or just one, if all are alike. */
  readonly measures: readonly Measures[];
}

const enum Vote {
  InHeap = 1,
  Separate = 2,
  NoRoom = 4,
  Skewed = 8,
}

const ROOM = new Signature("the allocation of a window");
const MEASURES = new Signature("the exchange of a window's sizes");

/** Collective, and all or none. What `make` returns owns the exposure. */
export function survey<Made>(
  group: Group,
  call: string,
  backing: Backing,
  options: WindowOptions | undefined,
  make: (found: Survey) => Made,
): Made {
  const given = checkOptions(options, ["dispUnit", "sameSize", "sameDispUnit", "required", "name"]);
  const size = sizeOf(backing);
  const dispUnit = checkDispUnit(given.dispUnit);
  const name = checkName(given.name);
  const sameSize = checkFlag(given.sameSize, "sameSize");
  const sameDispUnit = checkFlag(given.sameDispUnit, "sameDispUnit");
  const wish = checkModel(given.required) === "separate" ? Vote.Separate : 0;

  // A promise goes into the signature, which checks it at no cost.
  const promises = (sameSize ? ` of ${size} bytes each` : "") + (sameDispUnit ? ` with dispUnit ${dispUnit}` : "");
  // An image that exposes nothing has no reason to deny the others the unified model.
  const location = isInHeap(backing) ? Vote.InHeap : size > 0 ? Vote.Separate : 0;
  const wishes = reduceNumber(group.exchange, OpCode.Or, wish | location, new Signature(call + promises));
  const model = wishes === Vote.InHeap ? "unified" : "separate";

  const exposure = Exposure.of(backing, model);
  try {
    const vote = exposure === null ? Vote.NoRoom : exposure.skew > 0 ? Vote.Skewed : 0;
    const votes = reduceNumber(group.exchange, OpCode.Or, vote, ROOM);
    if (exposure === null || (votes & Vote.NoRoom) !== 0) failShortage(group, size, exposure === null);
    const own = { size, dispUnit, skew: exposure.skew };
    const measures = sameSize && sameDispUnit && votes === 0 ? [own] : exchangeMeasures(group, own);
    return make({ model, name, exposure, measures });
  } catch (error) {
    exposure?.release();
    throw error;
  }
}

function exchangeMeasures(group: Group, own: Measures): Measures[] {
  const all = group.exchange.gatherValues(MEASURES, own);
  const alike = all.every((part) => part.size === own.size && part.dispUnit === own.dispUnit && part.skew === own.skew);
  return alike ? [own] : all;
}
