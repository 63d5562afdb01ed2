// What the imports of one image share, and the frame that each of them runs in.

import type { PendingGet } from "../../transport/shm/remote-segment.js";
import { begin, fail } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { raiseHeap } from "../base/heap-setting.js";
import { Signature } from "../collectives/signature.js";
import { self } from "../rma/image.js";
import { Counter } from "../rma/signal.js";
import { Target, UNGUARDED } from "../rma/target.js";
import { awaitGet } from "../rma/transfer.js";
import type { Group } from "../teams/group.js";
import { world } from "../teams/world.js";
import { GUEST } from "../wasm/checking.js";
import { MemoryMap } from "./memory-map.js";
import { ALL_PARAMETERS, STAT_CODES, type ImportName, type Imports } from "./signatures.js";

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
  readonly pointers: MemoryMap;
  readonly teams = new Map<number, TeamEntry>([[0, { handle: 0, group: world, parent: -1, number: -1 }]]);
  /** The handles of the teams that this image has changed into, the current one last. */
  readonly entered = [0];
  readonly startedGets: PendingGet[] = [];
  /** Where function pointers point. */
  table: WebAssembly.Table | undefined;
  lastError = "";
  private readonly targets = new Array<Target | undefined>(self.images).fill(undefined);
  private lastHandle = 0;
  private joined = false;

  /** `first` is the least address that the guest uses. */
  constructor(first: number) {
    this.pointers = new MemoryMap(first, (image) => this.target(image));
  }

  /** Returns when every image has its data segments in place, so that no access comes before them. */
  join(): void {
    if (this.joined) return;
    this.joined = true;
    begin("start of", world);
    // The checker's counter lies in image 0's memory, and `shareMemory` wipes that as the image starts.
    self.observer?.unrecorded?.(() => world.exchange.sync(START));
    world.exchange.sync(START);
  }

  /** Starts an import. `stat` is its last parameter, or 0 if it has none. */
  private begin(name: ImportName, stat: number): void {
    if (!this.joined) this.join();
    begin(name);
    if (stat !== 0) this.setStat(stat, 0);
  }

  /** With no `stat` to take it, an error ends the job. Returns what an import does after an error. */
  private report(error: unknown, stat: number): number {
    if (stat === 0 || !(error instanceof CoarrayError)) throw error;
    this.setStat(stat, STAT_CODES.includes(error.code) ? STAT_CODES.indexOf(error.code) : STAT_CODES.length - 1);
    this.lastError = error.message;
    if (error.code === "OUT_OF_MEMORY") this.pointers.shortage = `; an allocation has failed before: ${raiseHeap()}`;
    return 0;
  }

  /** All that a guest can point at on a world image, whose number is checked. Its offsets are the guest's pointers. */
  target(image: number): Target {
    return this.targets[image] ?? this.open(world.member(image));
  }

  counter(image: number, pointer: number, what: string): Counter {
    return new Counter(this.target(image), this.pointers.variable(image, pointer, 4, what));
  }

  /** Gives a new team its handle. */
  addTeam(group: Group, parent: number, number: number): number {
    const handle = ++this.lastHandle;
    this.teams.set(handle, { handle, group, parent, number });
    return handle;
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

  collective(verb: string, handle: number): Group {
    const group = this.team(verb, handle);
    group.markCollective();
    return group;
  }

  /** What a function pointer points at. */
  callback(index: number, parameters: number, what: string): (...parameters: number[]) => void {
    const { table } = this;
    if (table === undefined) {
      fail("INVALID_ARGUMENT", `the module exports no table to find ${what} in: link it with --export-table`);
    }
    const found = index >>> 0 < table.length ? table.get(index) : null;
    if (typeof found === "function" && found.length === parameters) return found;
    return fail("INVALID_ARGUMENT", `${what} ${index} is not a function of ${parameters} parameters`);
  }

  /** Reports the first error that a started get has met. */
  finishGets(): void {
    while (this.startedGets.length > 0) awaitGet(this.startedGets.pop()!);
  }

  /** Makes imports that have no `stat`: their errors end the job. */
  plain<Some extends Partial<Imports>>(bodies: Some) {
    return this.frame(bodies, false);
  }

  /** Makes imports whose last parameter is `stat`. The bodies need not know of it. */
  fallible<Some extends Partial<Imports>>(bodies: Some) {
    return this.frame(bodies, true);
  }

  private frame<Some extends Partial<Imports>>(bodies: Some, hasStat: boolean) {
    const imports = Object.entries(bodies).map(([name, body]) => {
      const last = ALL_PARAMETERS[name as ImportName] - 1;
      const framed = (...parameters: number[]): number | void => {
        const stat = hasStat ? parameters[last] : 0;
        try {
          this.begin(name as ImportName, stat);
          return body(...parameters);
        } catch (error) {
          return this.report(error, stat);
        }
      };
      return [name, framed];
    });
    return Object.fromEntries(imports) as Record<keyof Some, Imports[ImportName]>;
  }

  private open(image: number): Target {
    const segment = self.segment(image, GUEST);
    const bytes = self.heap.base + self.heap.bytes;
    return (this.targets[image] = new Target(segment, GUEST.slot, bytes, UNGUARDED, image, "memory"));
  }

  private setStat(stat: number, code: number): void {
    this.pointers.data.setInt32(this.pointers.own(stat, 4, "stat"), code, true);
  }
}
