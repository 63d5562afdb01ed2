// Goes through the SDK on any number of images. A failed assertion ends the job.
import { Stat, Team, all, allocateLocal, block, deref, flush, index, init, range } from "coarray";

const world = init();
const me = world.image,
  n = world.size;
const right = (me + 1) % n,
  left = (me + n - 1) % n;

function same<A>(actual: A, expected: string): void {
  assert(actual.join(" ") == expected, `got ${actual.join(" ")}, not ${expected}`);
}

function sections(): void {
  const a = world.allocate<i32>([3, 4], { name: "a", fill: -1 });
  same(a.on(right).section(index(2)).get(), "-1 -1 -1 -1");
  world.sync();
  for (let k = 0; k < 12; k++) a.local[k] = k;
  world.sync();
  const there = a.on(right);
  same(there.section(all, index(1)).get(), "1 5 9");
  same(there.section(range(2, -1, -2), range(3, 0, -1)).get(), "11 10 9 3 2 1");
  same(there.transpose().section(index(3)).get(), "3 7 11");
  same(there.section(range(3, 3)).get(), "");
  same(there.transpose(1, 0).gather([1, 11, 3]), "4 11 1");
  same(there.section(index(1)).getInto(new Float32Array(4)), "4.0 5.0 6.0 7.0");
  assert(there.at(2, 1) == 9 && there.section(index(1), index(2)).at() == 6);
  world.sync();
  there.section(all, index(0)).put([1.9, -2.9, 30.0]);
  there.section(index(0), range(1, 4)).put(there.section(index(0), range(0, 3)));
  there.section(index(1), range(2, 4)).put(7);
  there.section(index(2)).accumulate("prod", StaticArray.fromArray([2, 2, 2, 2]));
  there.scatter([5, 11, 5], [100, 200, 300], "sum");
  there.set2(2, 2, -5);
  flush();
  world.sync();
  same(a.get(), "1 1 1 2 -2 405 7 7 60 18 -5 222");
  const b = world.allocate<f64>([4, 3], { coshape: [1, n] });
  b.transpose().put(there);
  assert(b.local[3] == 1 && b.local[4] == 405 && b.on([0, right]).image == right);
  same(b.cosubscripts(), `0 ${me}`);
  assert(b.imageIndex([1, 0]) == -1);
  b.free();
  a.free();
}

const counter = world.allocate<i64>([3]);

function order(): void {
  const arrived = world.event(),
    box = world.allocate<u8>([2]);
  box.on(right).put([me, 200], arrived);
  arrived.post(right);
  arrived.wait(2);
  same(box.get(), `${left} 200`);
  assert(arrived.count == 0);
  const lock = world.lock(),
    stat = new Stat();
  for (let k = 0; k < 20; k++) {
    counter
      .on(0)
      .atomic(0)
      .add(1 << 40);
    lock.acquire(n - 1);
    counter.on(0).set(1, counter.on(0).at(1) + 1);
    lock.release(n - 1);
    world.critical((): void => counter.on(0).set(2, counter.on(0).at(2) + 1));
  }
  world.sync();
  same(counter.on(0).get(), `${(<i64>20 * n) << 40} ${20 * n} ${20 * n}`);
  assert(lock.tryAcquire(me));
  lock.acquire(me, stat);
  assert(stat.code == "LOCKED" && stat.message.includes("lock"), stat.message);
  lock.release(me, stat);
  assert(stat.ok);
  world.sync();
  const cell = counter.atomic(1);
  cell.store(12);
  assert(cell.compareExchange(11, 0) == 12 && cell.compareExchange(12, 6) == 12 && cell.xor(3) == 6);
  assert(cell.load() == 5);
  world.allocate<u8>([2_000_000_000], {}, stat);
  assert(stat.code == "OUT_OF_MEMORY");
}

function collectives(): void {
  const total = (n * (n - 1)) / 2;
  assert(world.sum(me) == total && world.max(<f32>me) == <f32>(n - 1) && world.min(<i64>me - 5) == -5);
  same(world.sum([me, 1]), `${total} ${n}`);
  const grid = world.allocate<i16>([2, 2], { fill: 1 });
  world.sum(grid.section(all, index(1)));
  same(grid.get(), `1 ${n} 1 ${n}`);
  assert(world.reduce(1 << me, "or") == (1 << n) - 1);
  assert(world.reduceWith<i32>(me + 1, (a: i32, b: i32): i32 => (b > 0 ? a : b)) == 1);
  assert(world.scan(1, "sum") == me + 1 && world.scan(me, "max", true) == (me == 0 ? i32.MIN_VALUE : me - 1));
  const running = world.scan<f64>(me == 0 ? 1e16 : 1, "sum");
  assert(me != 3 || running == 1e16 + 2);
  assert(world.scan(2.0, "prod", true) == <f64>(1 << me));
  assert(world.broadcast(me == n - 1 ? "größer" : "", n - 1) == "größer" && world.broadcast(me + 0.5, 0) == 0.5);
  assert(world.allGather(me * 2)[right] == right * 2 && world.allGather("x".repeat(me))[right].length == right);
  const sent = new Array<i32>(n).map((_: i32, k: i32): i32 => 10 * me + k);
  assert(world.allToAll(sent)[left] == 10 * left + me);
}

function teams(): void {
  const half = world.split(me % 2, -me);
  assert(half.size == (n + 1 - (me % 2)) / 2 && half.image == half.size - 1 - me / 2);
  half.run((team: Team): void => {
    const a = team.allocate<i32>([1 + (me % 2)], { fill: me });
    assert(a.on(team.size - 1).at(0) == me % 2 && team.sum(1) == team.size);
    assert(counter.on(0, team).image == team.worldImage(0));
  });
  half.free();
  assert(world.status(right) == "running" && world.failedImages().length == 0);
}

function ragged(): void {
  const refs = world.allocate<u64>([]);
  const mine = allocateLocal<f32>([me + 1, 2]);
  mine.put(me);
  refs.put(mine.ref);
  world.sync();
  const theirs = deref<f32>(refs.on(right).at());
  assert(theirs.length == 2 * (right + 1) && theirs.at(right, 1) == <f32>right);
  world.sync();
  mine.free();
}

class Link {
  constructor(
    readonly text: string,
    readonly next: Link | null,
  ) {}
}

// Far more garbage than the program's memory holds, beside a coarray that must not suffer.
function garbage(): void {
  const kept = world.allocate<i32>([1000], { fill: 77 });
  let list: Link | null = null;
  for (let k = 0; k < 2000; k++) {
    const waste = new Uint8Array(100_000);
    list = new Link(`link ${k + waste[k]}`, k % 100 == 0 ? null : list);
  }
  assert(list!.next!.text == "link 1998" && memory.size() < 256, `${memory.size()} pages`);
  assert(kept.get().every((value: i32): bool => value == 77));
}

sections();
order();
collectives();
teams();
ragged();
garbage();
same(block(10, 4, 2), "6 8");
assert(Date.now() > 1_600_000_000_000 && performance.now() > 0 && Math.random() < 1);
world.sync();
console.log(`${me}: ${process.argv.slice(1).join("|")} ${process.env.get("GREETING")}`);
