// What the imports of one image share, and the frame that each of them runs in.

import { Status } from "../../transport/shm/control.js";
import type { RemoteSegment, Request } from "../../transport/shm/remote-segment.js";
import { FixedSlot } from "../../transport/memory/segment-table.js";
import type { WasmMemory } from "../../transport/memory/wasm-memory.js";
import { Signature } from "../collectives/signature.js";
import { begin, fail } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { failEnded, self } from "../rma/image.js";
import { worldTeam } from "../teams/world.js";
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
  readonly pointers = new MemoryMap();
  readonly world: Group = worldTeam().group;
  readonly teams = new Map<number, TeamEntry>([[0, { handle: 0, group: this.world, parent: -1, number: -1 }]]);
  /** The handles of the teams that this image has changed into, the current one last. */
  readonly entered = [0];
  readonly startedGets: Request[] = [];
  /** Where function pointers point. */
  table: WebAssembly.Table | undefined;
  lastError = "";
  /** By image: its memory, once `place` has found that it lies in this process. */
  private readonly memories: (WasmMemory | null)[] = Array.from({ length: self.images }, () => null);
  private readonly segments: (RemoteSegment | undefined)[] = [];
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
  near(image: number): WasmMemory | null {
    return image >>> 0 < this.memories.length && this.status[image] !== Status.Failed ? this.memories[image] : null;
  }

  /** All that a guest can point at on a world image, which is checked. */
  segment(image: number): RemoteSegment {
    this.world.member(image);
    if (this.status[image] === Status.Failed) failEnded(image);
    const segment = (this.segments[image] ??= self.endpoint.segment(image, FixedSlot.Guest, 1));
    if (self.observer === null) this.memories[image] = segment.memory;
    return segment;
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
    const at = this.pointers.own(stat, 4, "stat");
    let code = 0;
    let result: number | void = 0;
    try {
      result = body(...parameters);
    } catch (error) {
      if (!(error instanceof CoarrayError)) throw error;
      this.lastError = error.message;
      code = STAT_CODES.includes(error.code) ? STAT_CODES.indexOf(error.code) : STAT_CODES.length - 1;
    }
    this.pointers.data.setInt32(at, code, true);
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
