// Sections with the surface of the API's. Each call writes the imports that a compiler would use for it.

import { ARRAYS, isBig, OPS, range, TYPES } from "../../conformance/kit/helpers.js";
import { plus } from "./module-writer.js";

const ACCUMULATES = ["replace", ...OPS, "keep"];
const ATOMICS = ["load", "exchange", "add", "and", "or", "xor", "compareExchange"];
const OPAQUE = 16;

export const sizeOf = (type) => ARRAYS[type].BYTES_PER_ELEMENT;
const product = (shape) => shape.reduce((a, b) => a * b, 1);

export class Section {
  /** `image` is an operand, or null for this image. With `index`, element i lies at `index[i]` strides. */
  constructor(out, { image = null, address, type, shape, strides, index }) {
    strides ??= shape.map((_, axis) => sizeOf(type) * product(shape.slice(axis + 1)));
    Object.assign(this, { out, image, address, type, shape, strides, index, length: product(shape) });
  }

  static zeros(out, type, shape) {
    return new Section(out, { address: out.scratch(sizeOf(type) * product(shape)), type, shape });
  }

  static holding(out, array) {
    const type = TYPES.find((name) => array instanceof ARRAYS[name]);
    return new Section(out, { address: out.constant(array), type, shape: [array.length] });
  }

  with(changes) {
    return new Section(this.out, { ...this, ...changes });
  }

  get bytes() {
    return this.length * sizeOf(this.type);
  }

  get target() {
    return this.image ?? this.out.image;
  }

  get contiguous() {
    const packed = this.with({ strides: undefined }).strides;
    return !this.index && this.strides.every((stride, axis) => this.shape[axis] === 1 || stride === packed[axis]);
  }

  section(...subscripts) {
    const [shape, strides] = [[], []];
    let offset = 0;
    this.strides.forEach((stride, axis) => {
      const subscript = subscripts[axis] ?? [0, this.shape[axis]];
      const [start, stop, step = 1] = [subscript].flat();
      offset += start * stride;
      if (stop === undefined) return;
      shape.push(Math.max(0, Math.ceil((stop - start) / step)));
      strides.push(step * stride);
    });
    return this.with({ address: plus(this.address, offset), shape, strides });
  }

  transpose(...axes) {
    const order = axes.length > 0 ? axes : range(this.shape.length).reverse();
    return this.with({
      shape: order.map((axis) => this.shape[axis]),
      strides: order.map((axis) => this.strides[axis]),
    });
  }

  /** The elements at these row-major positions. */
  pick(positions) {
    const shape = [positions.length];
    if (this.shape.length === 1) return this.with({ shape, index: positions });
    const offsetOf = (position) =>
      this.strides.reduce((sum, stride, axis) => {
        return sum + stride * (Math.floor(position / product(this.shape.slice(axis + 1))) % this.shape[axis]);
      }, 0);
    return this.with({ shape, strides: [1], index: Array.from(positions, offsetOf) });
  }

  descriptor(opaque = false) {
    const { out, shape, strides, index } = this;
    const type = opaque ? OPAQUE + sizeOf(this.type) : TYPES.indexOf(this.type);
    const axes = shape.flatMap((extent, axis) => [extent, strides[axis]]);
    const known = typeof this.address === "number";
    const list = index ? out.constant(Int32Array.from(index)) : 0;
    const at = out.constant(Int32Array.of(known ? this.address : 0, type, list, shape.length, ...axes));
    if (!known) out.emit("i32.store", at, this.address);
    return at;
  }

  /** By `put` or `get` where they can, or by descriptors, which may then call the elements opaque. */
  transfer(verb, local, ...notify) {
    const { out } = this;
    const alike = local.type === this.type;
    if (alike && this.contiguous && local.contiguous && out.dice.chance(0.7)) {
      return out.call(verb, this.target, this.address, local.address, this.bytes, ...notify);
    }
    const opaque = alike && out.dice.chance(0.2);
    out.call(`${verb}_section`, this.target, this.descriptor(opaque), local.descriptor(opaque), ...notify);
  }

  /** What the API takes for a source, as a section on this image. */
  operand(source) {
    if (source instanceof Section) return source.image === null ? source : source.get();
    if (ArrayBuffer.isView(source)) return Section.holding(this.out, source);
    const held = Section.holding(this.out, ARRAYS[isBig(this.type) ? "i64" : "f64"].from([source].flat()));
    return Array.isArray(source) ? held : held.with({ shape: [this.length], strides: [0] });
  }

  put(source, { notify } = {}) {
    this.transfer("put", this.operand(source), notify?.address ?? 0);
  }

  get(into) {
    if (into instanceof Section && into.image !== null) return into.put(this.get());
    if (!(into instanceof Section)) into = Section.zeros(this.out, this.type, [this.length]);
    this.transfer("get", into);
    return into;
  }

  startGet() {
    const { out } = this;
    const into = Section.zeros(out, this.type, [this.length]);
    if (this.contiguous) out.call("start_get", this.target, this.address, into.address, this.bytes);
    else this.get(into);
    return { wait: () => (out.call("flush", -1), into) };
  }

  accumulate(op, source, { notify, fetched } = {}) {
    const [remote, local] = [this.descriptor(), this.operand(source).descriptor()];
    const rest = [ACCUMULATES.indexOf(op), fetched?.descriptor() ?? 0, notify?.address ?? 0];
    this.out.call("accumulate", this.target, remote, local, ...rest);
  }

  getAccumulate(op, source) {
    const fetched = Section.zeros(this.out, this.type, [this.length]);
    this.accumulate(op, source ?? new ARRAYS[this.type](this.length), { fetched });
    return fetched;
  }

  gather(positions) {
    return this.pick(positions).get();
  }

  startGather(positions) {
    return this.pick(positions).startGet();
  }

  scatter(positions, source, { op, notify }) {
    if (op) this.pick(positions).accumulate(op, source, { notify });
    else this.pick(positions).put(source, { notify });
  }

  at(...index) {
    return this.section(...index).get();
  }

  set(...indexThenValue) {
    this.section(...indexThenValue.slice(0, -1)).put(ARRAYS[this.type].from(indexThenValue.slice(-1)));
  }

  atomic(...index) {
    const { out, type } = this;
    const { address } = this.section(...index);
    const update = (op) => {
      return (...operands) => {
        const [value, expected = 0] = operands.reverse().map((operand) => out.constant(ARRAYS[type].of(operand)));
        const old = Section.zeros(out, type, []);
        // An update whose result nobody checks need not wait.
        const fetched = () => (old.checked ? old.address : 0);
        out.call("atomic", this.target, address, TYPES.indexOf(type), op, value, expected, fetched);
        return old;
      };
    };
    return { address, ...Object.fromEntries(ATOMICS.map((name, op) => [name, update(op)])) };
  }

  /** The program's own loads and stores, on a whole array of this image. */
  get local() {
    const { out, type } = this;
    const flat = this.with({ shape: [this.length], strides: undefined });
    const copy = (to, from) => (out.emit("memory.copy", to.address, from.address, from.bytes), to);
    flat.set = (values) => copy(flat, Section.holding(out, values));
    const isIndex = (key) => /^\d+$/.test(String(key));
    return new Proxy(flat, {
      get: (_, key) => (isIndex(key) ? copy(Section.zeros(out, type, []), flat.section(Number(key))) : flat[key]),
      set: (_, key, value) =>
        !isIndex(key) || copy(flat.section(Number(key)), Section.holding(out, ARRAYS[type].of(value))),
    });
  }
}
