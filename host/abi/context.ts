// What the imports of one image share, and the frame that each of them runs in.

import { Status } from "../../transport/control.js";
import type { Place, Request } from "../../transport/place.js";
import { FixedSlot } from "../../transport/regions.js";
import type { Space } from "../../transport/space.js";
import { Signature } from "../collectives/signature.js";
import { begin, fail } from "../image/call.js";
import { CoarrayError } from "../image/errors.js";
import { failEnded, self } from "../image/image.js";
import { worldTeam } from "../image/start.js";
import type { Group } from "../teams/group.js";
import { MemoryMap } from "./memory-map.js";
import { PARAMETERS, STAT_CODES, type ImportName, type Imports } from "./signatures.js";

const START = new Signature("the start of the program");
const CURRENT_TEAM = -1;

/** What a team's handle stands for. Handles are never used twice. */
export interface TeamEntry {
  readonly handle: number;
  readonly group: Group;
  readonly parent: number;
  readonly number: number;
}

export class Context {
  readonly memory = new MemoryMap();
  readonly world: Group = worldTeam().group;
  readonly teams = new Map<number, TeamEntry>([[0, { handle: 0, group: this.world, parent: -1, number: -1 }]]);
  /** The handles of the teams that this image has changed into, the current one last. */
  readonly entered = [0];
  readonly startedGets: Request[] = [];
  /** Where function pointers point. */
  table: WebAssembly.Table | undefined;
  lastError = "";
  /** By image: its memory, once `place` has found that it lies in this process. */
  private readonly spaces: (Space | null)[] = Array.from({ length: self.images }, () => null);
  private readonly places: (Place | undefined)[] = [];
  private readonly status = self.control.status;
  private joined = false;

  /** Returns when every image has its data segments in place, so that no access comes before them. */
  join(): void {
    if (this.joined) return;
    this.joined = true;
    begin("start of", this.world);
    this.world.exchange.sync(START);
  }

  /** For fast paths, which leave all else to the general one: null unless `image` is sure to be in reach. */
  near(image: number): Space | null {
    return image >>> 0 < this.spaces.length && this.status[image] !== Status.Failed ? this.spaces[image] : null;
  }

  /** All that a guest can point at on a world image, which is checked. */
  place(image: number): Place {
    this.world.member(image);
    if (this.status[image] === Status.Failed) failEnded(image);
    const place = (this.places[image] ??= self.endpoint.place(image, FixedSlot.Guest, 1));
    if (self.observer === null) this.spaces[image] = place.space;
    return place;
  }

  entry(handle: number): TeamEntry {
    const entry = this.teams.get(handle === CURRENT_TEAM ? this.entered[this.entered.length - 1] : handle);
    return entry ?? fail("INVALID_ARGUMENT", `${handle} is not the handle of a team, or that team has been freed`);
  }

  /** Also names the team in errors and reports, after `verb`. */
  team(verb: string, handle: number): Group {
    const { group } = this.entry(handle);
    begin(verb, group);
    return group;
  }

  finishGets(): void {
    while (this.startedGets.length > 0) this.startedGets.pop()!.wait();
  }

  /** Makes imports that have no `stat`: their errors end the job. */
  plain<Some extends Partial<Imports>>(bodies: Some): Some {
    return mapImports(bodies, (name, body) => (...parameters) => {
      this.join();
      begin(name);
      return body(...parameters);
    });
  }

  /** Makes imports whose last parameter is `stat`. The bodies need not know of it. */
  fallible<Some extends Partial<Imports>>(bodies: Some): Record<keyof Some, Imports[ImportName]> {
    return mapImports(bodies, (name, body) => {
      const last = PARAMETERS[name] - 1;
      return (...parameters) => {
        this.join();
        begin(name);
        return parameters[last] === 0 ? body(...parameters) : this.attempt(body, parameters, parameters[last]);
      };
    }) as Record<keyof Some, Imports[ImportName]>;
  }

  private attempt(body: Imports[ImportName], parameters: number[], stat: number): number | void {
    const at = this.memory.own(stat, 4, "stat");
    let code = 0;
    let result: number | void = 0;
    try {
      result = body(...parameters);
    } catch (error) {
      if (!(error instanceof CoarrayError)) throw error;
      this.lastError = error.message;
      code = STAT_CODES.includes(error.code) ? STAT_CODES.indexOf(error.code) : STAT_CODES.length - 1;
    }
    this.memory.data.setInt32(at, code, true);
    return result;
  }
}

function mapImports<Some extends Partial<Imports>>(
  bodies: Some,
  wrap: (name: ImportName, body: Imports[ImportName]) => Imports[ImportName],
): Some {
  return Object.fromEntries(
    Object.entries(bodies).map(([name, body]) => [name, wrap(name as ImportName, body)]),
  ) as Some;
}
