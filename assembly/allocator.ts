// A segment tree over a bitmap of used units. Each node knows the free run at its start, the one at its end and its
// longest, which finds the first or last fit in O(log units) and makes coalescing automatic.
//
// A node stores how far each run falls short of its own width, so memory that is all zero means all free. A node that
// is wholly free or wholly used speaks for its descendants, which may be stale. The bitmap comes first, a 64-bit word
// for each leaf; the nodes follow in preorder. Nodes cover the units [low, high).

const LEAF: i32 = 64;
const NODE_BYTES: usize = 12;
const NONE: i32 = -1;

/** During a search: the free units that lead up to the node in hand. A global belongs to one instance. */
let carried: i32 = 0;

/** The first start, at or after `from`, of `count` free units; or -1. */
export function lowest(tree: usize, units: i32, count: i32, from: i32): i32 {
  carried = 0;
  return searchUp(tree, root(tree, units), 0, units, count, from);
}

/** The last start of `count` free units; or -1. */
export function highest(tree: usize, units: i32, count: i32): i32 {
  let node = root(tree, units);
  let low = 0;
  let high = units;
  if (longest(node, units) < count) return NONE;
  while (suffix(node, high - low) < count) {
    if (high - low <= LEAF) return low + 63 - <i32>clz(fits(freeBits(tree, low, high), count));
    const middle = split(low, high);
    const right = rightOf(node, low, middle);
    if (longest(right, high - middle) >= count) {
      node = right;
      low = middle;
    } else {
      node += NODE_BYTES;
      const beyond = prefix(right, high - middle);
      if (suffix(node, middle - low) + beyond >= count) return middle + beyond - count;
      high = middle;
    }
  }
  return high - count;
}

export function largest(tree: usize, units: i32): i32 {
  return longest(root(tree, units), units);
}

/** Makes [start, end) used or free. Returns false, and changes nothing, if some of it is so already. */
export function mark(tree: usize, units: i32, start: i32, end: i32, used: bool): bool {
  const node = root(tree, units);
  if (!isAll(tree, node, 0, units, start, end, !used)) return false;
  assign(tree, node, 0, units, start, end, used);
  return true;
}

function searchUp(tree: usize, node: usize, low: i32, high: i32, count: i32, from: i32): i32 {
  if (high <= from) return NONE;
  const width = high - low;
  const best = longest(node, width);
  if (best == width) {
    const start = max(low, from) - carried;
    carried = high - start;
    return carried >= count ? start : NONE;
  }
  if (low >= from && carried + prefix(node, width) >= count) return low - carried;
  if (best >= count) {
    if (width > LEAF) {
      const middle = split(low, high);
      const found = searchUp(tree, node + NODE_BYTES, low, middle, count, from);
      return found != NONE ? found : searchUp(tree, rightOf(node, low, middle), middle, high, count, from);
    }
    const starts = fits(freeBits(tree, low, high) & bitsOf(low, from, high), count);
    if (starts != 0) return low + <i32>ctz(starts);
  }
  carried = min(suffix(node, width), high - from);
  return NONE;
}

function isAll(tree: usize, node: usize, low: i32, high: i32, start: i32, end: i32, used: bool): bool {
  if (end <= low || high <= start) return true;
  const best = longest(node, high - low);
  if (best == 0) return used;
  if (best == high - low) return !used;
  if (high - low <= LEAF) {
    const mask = bitsOf(low, start, end);
    return (load<u64>(wordOf(tree, low)) & mask) == (used ? mask : 0);
  }
  const middle = split(low, high);
  return (
    isAll(tree, node + NODE_BYTES, low, middle, start, end, used) &&
    isAll(tree, rightOf(node, low, middle), middle, high, start, end, used)
  );
}

function assign(tree: usize, node: usize, low: i32, high: i32, start: i32, end: i32, used: bool): void {
  if (end <= low || high <= start) return;
  const width = high - low;
  if (start <= low && high <= end) {
    describeUniform(node, width, used);
    return;
  }
  const best = longest(node, width);
  const uniform = best == 0 || best == width;
  if (width <= LEAF) {
    const before = uniform ? (best == 0 ? u64.MAX_VALUE : 0) : load<u64>(wordOf(tree, low));
    const mask = bitsOf(low, start, end);
    store<u64>(wordOf(tree, low), used ? before | mask : before & ~mask);
    describeLeaf(node, width, freeBits(tree, low, high));
    return;
  }
  const middle = split(low, high);
  const left = node + NODE_BYTES;
  const right = rightOf(node, low, middle);
  if (uniform) {
    describeUniform(left, middle - low, best == 0);
    describeUniform(right, high - middle, best == 0);
  }
  assign(tree, left, low, middle, start, end, used);
  assign(tree, right, middle, high, start, end, used);
  describeParent(node, left, middle - low, right, high - middle);
}

function describeUniform(node: usize, width: i32, used: bool): void {
  const free = used ? 0 : width;
  describe(node, width, free, free, free);
}

function describeLeaf(node: usize, width: i32, free: u64): void {
  let best = 0;
  for (let rest = free; rest != 0; rest &= rest >> 1) best++;
  describe(node, width, <i32>ctz(~free), <i32>clz(~(free << u64(LEAF - width))), best);
}

function describeParent(node: usize, left: usize, leftWidth: i32, right: usize, rightWidth: i32): void {
  const head = prefix(left, leftWidth);
  const tail = suffix(right, rightWidth);
  const across = suffix(left, leftWidth) + prefix(right, rightWidth);
  const best = max(across, max(longest(left, leftWidth), longest(right, rightWidth)));
  describe(node, leftWidth + rightWidth, head == leftWidth ? across : head, tail == rightWidth ? across : tail, best);
}

function describe(node: usize, width: i32, head: i32, tail: i32, best: i32): void {
  store<i32>(node, width - head);
  store<i32>(node, width - tail, 4);
  store<i32>(node, width - best, 8);
}

function prefix(node: usize, width: i32): i32 {
  return width - load<i32>(node);
}

function suffix(node: usize, width: i32): i32 {
  return width - load<i32>(node, 4);
}

function longest(node: usize, width: i32): i32 {
  return width - load<i32>(node, 8);
}

function root(tree: usize, units: i32): usize {
  return wordOf(tree, units + LEAF - 1);
}

function split(low: i32, high: i32): i32 {
  return low + (((high - low + LEAF - 1) >> 1) & -LEAF);
}

/** A subtree of n leaves has 2n - 1 nodes. */
function rightOf(node: usize, low: i32, middle: i32): usize {
  return node + 2 * NODE_BYTES * (<usize>(middle - low) / <usize>LEAF);
}

function wordOf(tree: usize, unit: i32): usize {
  return tree + 8 * (<usize>unit / <usize>LEAF);
}

function freeBits(tree: usize, low: i32, high: i32): u64 {
  return ~load<u64>(wordOf(tree, low)) & bitsOf(low, low, high);
}

/** The bits that stand for [start, end) in the leaf that begins at `low`. The two must meet. */
function bitsOf(low: i32, start: i32, end: i32): u64 {
  return (u64.MAX_VALUE << (<u64>max(start - low, 0))) & (u64.MAX_VALUE >> (<u64>max(low + LEAF - end, 0)));
}

/** The bits at which `count` set bits begin. */
function fits(free: u64, count: i32): u64 {
  for (let known = 1; known < count;) {
    const step = min(known, count - known);
    free &= free >> (<u64>step);
    known += step;
  }
  return free;
}
