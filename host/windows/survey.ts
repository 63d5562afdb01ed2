// What the images of a team settle before they have a window: its model, that all have room, and every part's size.

import { OpCode } from "../../transport/memory/types.js";
import { reduceNumber } from "../collectives/reduce.js";
import { Signature } from "../collectives/signature.js";
import type { Measures } from "../datatypes/place.js";
import { fail } from "../base/call.js";
import { failShortage } from "../teams/symmetric.js";
import type { Group } from "../teams/group.js";
import {
  Exposure,
  isReachable,
  refuseUnified,
  sizeOf,
  type Backing,
  type PartRequest,
  type WindowModel,
} from "./exposure.js";

export interface WindowRequest extends PartRequest {
  /** Promises that all images give the same. */
  readonly sameSize: boolean;
  readonly sameDispUnit: boolean;
  readonly name: string | undefined;
}

export interface WindowPlan {
  readonly model: WindowModel;
  readonly exposure: Exposure;
  /** By index; or just one, if all are alike. */
  readonly measures: readonly Measures[];
}

const enum Vote {
  Reachable = 1,
  Unreachable = 2,
  RequiresUnified = 4,
  RequiresSeparate = 8,
  NoRoom = 16,
  Skewed = 32,
}

const ROOM = new Signature("the allocation of a window");
const MEASURES = new Signature("the exchange of a window's sizes");

/** Collective, and all or none. What `make` returns owns the exposure. */
export function survey<Made>(
  group: Group,
  call: string,
  backing: Backing,
  { dispUnit, required, sameSize, sameDispUnit }: WindowRequest,
  make: (plan: WindowPlan) => Made,
): Made {
  const size = sizeOf(backing);
  const demand = required === "unified" ? Vote.RequiresUnified : required === "separate" ? Vote.RequiresSeparate : 0;
  // A promise goes into the signature, which checks it at no cost.
  const promises = (sameSize ? ` of ${size} bytes each` : "") + (sameDispUnit ? ` with dispUnit ${dispUnit}` : "");
  // An image that exposes nothing has no reason to deny the others the unified model.
  const location = isReachable(backing) ? Vote.Reachable : size > 0 ? Vote.Unreachable : 0;
  const model = chooseModel(reduceNumber(group.exchange, OpCode.Or, demand | location, new Signature(call + promises)));

  const exposure = Exposure.of(backing, model);
  try {
    const vote = exposure === null ? Vote.NoRoom : exposure.skew > 0 ? Vote.Skewed : 0;
    const votes = reduceNumber(group.exchange, OpCode.Or, vote, ROOM);
    if (exposure === null || (votes & Vote.NoRoom) !== 0) failShortage(group, size, exposure === null);
    const own = { size, dispUnit, skew: exposure.skew };
    const measures = sameSize && sameDispUnit && votes === 0 ? [own] : exchangeMeasures(group, own);
    return make({ model, exposure, measures });
  } catch (error) {
    exposure?.release();
    throw error;
  }
}

/** Every image has the same votes, so all throw or none does. */
function chooseModel(votes: number): WindowModel {
  if ((votes & Vote.RequiresUnified) === 0) return votes === Vote.Reachable ? "unified" : "separate";
  if (votes & Vote.RequiresSeparate) fail("COLLECTIVE_MISMATCH", "the images require different models");
  return votes & Vote.Unreachable ? refuseUnified("the memory that some image gave") : "unified";
}

function exchangeMeasures(group: Group, own: Measures): Measures[] {
  const all = group.exchange.gatherValues(MEASURES, own);
  const alike = all.every((part) => part.size === own.size && part.dispUnit === own.dispUnit && part.skew === own.skew);
  return alike ? [own] : all;
}
