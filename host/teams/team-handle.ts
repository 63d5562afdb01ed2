import { show } from "../base/phrases.js";
import { fail } from "../base/call.js";
import { Handle } from "../base/handle.js";
import type { Group } from "./group.js";

/** The base of `Team`, by which the things that a team makes can recognise one without importing it. */
export abstract class TeamHandle extends Handle {
  /** @internal */
  readonly group: Group;

  /** @internal */
  constructor(group: Group) {
    super();
    this.group = group;
  }

  /** @internal */
  describe(): string {
    return this.group.describe();
  }
}

/** @internal */
export function checkTeam(team: unknown): Group {
  if (!(team instanceof TeamHandle)) fail("INVALID_ARGUMENT", `expected a team, not ${show(team)}`);
  team.group.checkLive();
  return team.group;
}
