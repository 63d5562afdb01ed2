// An action that makes a window, takes it through a few epochs of any kind, and frees it.

import { ARRAYS, isFloat, opsOf, range, TYPES } from "../kit/helpers.js";
import { operator } from "../kit/operators.js";
import { kindOf, read, write } from "./accesses.js";
import { randomView } from "./views.js";

class WindowModel {
  real = null;

  constructor(plan, team) {
    const { dice } = plan;
    Object.assign(this, { plan, dice, team, name: plan.name("window"), type: dice.pick(TYPES) });
    this.ranks = range(team.members.length);
    this.width = ARRAYS[this.type].BYTES_PER_ELEMENT;
    this.parts = this.ranks.map(() => ({
      values: dice.values(this.type, dice.between(1, 80)),
      dispUnit: dice.pick([1, this.width]),
      claims: new Map(),
    }));
  }

  on(rank, text, run) {
    this.plan.on(this.team.members[rank], `${this.name}: ${text}`, () => run(this.real));
  }

  all(text, run) {
    for (const rank of this.ranks) this.on(rank, text, (real) => run(real, rank));
  }

  local() {
    const { buffer, byteOffset, byteLength } = this.real.local;
    return new ARRAYS[this.type](buffer, byteOffset, byteLength / this.width);
  }

  /** Whether nobody else uses the cells in this epoch in a way that would race. */
  claim(part, cells, who, kind) {
    const clashes = (other) => other.who !== who && (kind === "write" || other.kind !== kind);
    if (cells.some((cell) => part.claims.get(cell)?.some(clashes))) return false;
    for (const cell of cells) part.claims.set(cell, [...(part.claims.get(cell) ?? []), { who, kind }]);
    return true;
  }

  newEpoch() {
    for (const part of this.parts) part.claims.clear();
  }

  spot(target) {
    const { dice, type } = this;
    const part = this.parts[target];
    const first = dice.below(part.values.length);
    const columns = dice.between(1, Math.min(6, part.values.length - first));
    const shape = [dice.between(1, Math.min(4, Math.floor((part.values.length - first) / columns))), columns];
    const view = randomView(dice, shape);
    return {
      type,
      part,
      cells: view.cells.map((cell) => first + cell),
      text: `[${shape}] at ${first} of ${target}${view.text}`,
      real: () => view.of(this.real.on(target, type, (first * this.width) / part.dispUnit, shape)),
    };
  }

  transfers(origin, target) {
    for (let count = this.dice.between(1, 3); count > 0; count--) {
      const spot = this.spot(target);
      const call = this.dice.pick(["put", "get", "accumulate"]);
      const op = call === "accumulate" ? this.dice.pick(opsOf(this.type)) : undefined;
      if (!this.claim(spot.part, spot.cells, origin, call === "get" ? "read" : kindOf(this.type, op))) continue;
      const values = call === "get" ? read(spot) : this.dice.values(this.type, spot.cells.length);
      if (call !== "get") write(spot, values, op);
      this.on(origin, `${call} ${op ?? ""} ${spot.text}`, () => {
        if (call === "get") this.plan.expect(spot.real().get(), values);
        else if (op) spot.real().accumulate(op, values);
        else spot.real().put(values);
      });
    }
  }

  /** Stores through `local`, beside whatever other images do to other elements. */
  stores(rank) {
    const part = this.parts[rank];
    for (let count = this.dice.below(4); count > 0; count--) {
      const [cell, value] = [this.dice.below(part.values.length), this.dice.value(this.type)];
      if (!this.claim(part, [cell], "local", "write")) continue;
      part.values[cell] = value;
      this.on(rank, `store to ${cell}`, () => (this.local()[cell] = value));
    }
  }

  audit(rank) {
    const expected = this.parts[rank].values.slice();
    this.on(rank, "all of local", () => this.plan.expect(this.local(), expected));
  }

  sync() {
    this.plan.collective(this.team, "sync()", (real) => real.sync());
    this.newEpoch();
  }
}

function fences(window) {
  const { dice, ranks } = window;
  window.all("fence", (real) => real.fence());
  for (let epochs = dice.between(1, 2); epochs > 0; epochs--) {
    for (const rank of dice.shuffled(ranks)) {
      window.stores(rank);
      window.transfers(rank, dice.pick(ranks));
    }
    window.all("fence", (real) => real.fence());
    window.newEpoch();
  }
  for (const rank of ranks) window.audit(rank);
}

function postStartCompleteWait(window) {
  const { dice, ranks } = window;
  const targets = ranks.map(() => ranks.filter(() => dice.chance(0.4)));
  const origins = ranks.map((target) => ranks.filter((origin) => targets[origin].includes(target)));
  for (const rank of ranks) window.stores(rank);
  window.newEpoch();
  window.all("post", (real, rank) => real.post(origins[rank]));
  window.all("start", (real, rank) => real.start(targets[rank]));
  for (const rank of ranks) for (const target of targets[rank]) window.transfers(rank, target);
  window.all("complete", (real) => real.complete());
  window.all("wait", (real) => real.wait());
  for (const rank of ranks) window.audit(rank);
}

function auditUnderLock(window) {
  window.sync();
  window.all("lock its own part", (real, rank) => real.lock(rank));
  for (const rank of window.ranks) window.audit(rank);
  window.all("unlock its own part", (real, rank) => real.unlock(rank));
}

function sharedLocks(window) {
  const { dice, ranks } = window;
  for (const rank of dice.shuffled(ranks)) {
    const everywhere = dice.chance(0.4);
    const targets = dice.some(ranks).sort((a, b) => a - b);
    window.on(rank, `lock ${everywhere ? "all" : targets}`, (real) =>
      everywhere ? real.lockAll() : targets.forEach((target) => real.lock(target, "shared")),
    );
    if (everywhere || targets.includes(rank)) window.stores(rank);
    for (const target of targets) window.transfers(rank, target);
    if (dice.chance(0.3)) window.on(rank, "flush", (real) => real.flush(targets[0]));
    window.on(rank, "unlock", (real) =>
      everywhere ? real.unlockAll() : targets.forEach((target) => real.unlock(target)),
    );
  }
  auditUnderLock(window);
}

function exclusiveLocks(window) {
  const { dice, ranks, type } = window;
  const target = dice.pick(ranks);
  const op = isFloat(type) ? "max" : "sum";
  const combine = operator(type, op);
  for (const rank of ranks) {
    const spot = window.spot(target);
    const amounts = dice.values(type, spot.cells.length);
    const direct = rank === target && dice.chance(0.5);
    write(spot, amounts, op);
    window.on(rank, `update ${spot.text} under an exclusive lock`, (real) => {
      real.lock(target, "exclusive");
      if (direct) spot.cells.forEach((cell, i) => (window.local()[cell] = combine(window.local()[cell], amounts[i])));
      else
        spot.real().put(
          spot
            .real()
            .get()
            .map((value, i) => combine(value, amounts[i])),
        );
      real.unlock(target);
    });
  }
  auditUnderLock(window);
}

export function windowEpochs(plan) {
  const { dice } = plan;
  const window = new WindowModel(plan, dice.pick(plan.teams));
  const { team, type, parts } = window;
  const origin = dice.pick(["allocated", "ordinary memory", "ordinary memory", "the runtime's memory"]);
  const possible = origin === "ordinary memory" ? undefined : "unified";
  const required = origin === "allocated" ? undefined : dice.pick([undefined, "separate", possible]);
  const initial = parts.map(({ values }) => values.slice());
  let backing;
  plan.collective(team, `${window.name} of ${type} in ${origin}, required ${required}`, (real) => {
    const values = initial[real.image];
    const options = { dispUnit: parts[real.image].dispUnit, required };
    if (origin === "the runtime's memory") backing = plan.api.allocateLocal(type, values.length);
    backing?.put(values);
    if (origin !== "allocated") return void (window.real = real.createWindow(backing?.local ?? values, options));
    window.real = real.allocateWindow(values.byteLength, options);
    window.local().set(values);
  });
  for (let count = dice.between(1, 3); count > 0; count--) {
    window.sync();
    dice.pick([fences, postStartCompleteWait, sharedLocks, exclusiveLocks])(window);
  }
  plan.collective(team, `free ${window.name}`, () => {
    window.real.free();
    backing?.free();
  });
}
