// Teams and what they allocate, with the surface of the API's.

import { ARRAYS, OPS, TYPES } from "../../conformance/kit/helpers.js";
import { load } from "./module-writer.js";
import { Section, sizeOf } from "./sections.js";

/** The section that holds each typed array that a collective has worked on in place. */
export const held = new WeakMap();

const word = (out, address) => new Section(out, { address, type: "u32", shape: [] });

export class Team {
  /** `members` are numbers in the initial team. */
  constructor(out, handle, members) {
    Object.assign(this, { out, handle, members, image: members.indexOf(out.image), size: members.length });
  }

  /** An image's number in the initial team, as an operand. */
  translate(image) {
    const { out } = this;
    return out.dice.chance(0.8) ? this.members[image] : out.query("translate_image", this.handle, image, 0);
  }

  allocate(type, shape, { fill } = {}) {
    const { out } = this;
    const bytes = [shape].flat().reduce((a, b) => a * b, sizeOf(type));
    const pointer = out.keep(out.query("allocate", this.handle, bytes, bytes % 3 ? 0 : 256, 0));
    const array = new Section(out, { address: load(pointer), type, shape: [shape].flat() });
    if (fill !== undefined) {
      array.local.set(new ARRAYS[type](array.length).fill(fill));
      this.sync();
    }
    const on = (image, team = this) => array.with({ image: image === team.image ? null : team.translate(image) });
    return Object.assign(array, { offset: word(out, pointer), on, free: () => out.call("deallocate", array.address) });
  }

  event() {
    const { out } = this;
    const { address, free } = this.allocate("u32", 1);
    const post = (image) => out.call("event_post", this.translate(image), address);
    return { address, free, post, wait: (count) => out.call("event_wait", address, count) };
  }

  lock() {
    const { out } = this;
    const { address, free } = this.allocate("u8", 1);
    const acquire = (image) => {
      if (out.dice.chance(0.7)) return out.call("lock", this.translate(image), address);
      const refused = `(i32.eqz ${out.query("try_lock", this.translate(image), address, 0)})`;
      out.emit("loop", `(if ${refused} (then (call $pause (i32.const 100000)) (br 1)))`);
    };
    return { free, acquire, release: (image) => out.call("unlock", this.translate(image), address) };
  }

  /** The ABI has no messages. This one only orders, as OpenSHMEM programs do: a flush, and then a put to a flag. */
  channel() {
    const counts = this.allocate("i32", this.size);
    const [sent, received] = [0, 0].map(() => this.members.map(() => 0));
    const send = (image) => {
      this.out.call("flush", -1);
      counts.on(image).set(this.image, ++sent[image]);
    };
    const receive = (image) => this.out.emit("call $await", counts.section(image).address, ++received[image]);
    return { free: counts.free, send, receive };
  }

  critical(body) {
    this.out.call("critical", this.handle);
    body();
    this.out.call("end_critical", this.handle);
  }

  sync(images) {
    const { out } = this;
    if (images === undefined) out.call("sync_team", this.handle);
    else out.call("sync_images", this.handle, out.constant(Int32Array.from(images)), images.length);
  }

  /** Gives `collective` contiguous elements in place of a typed array or a section, which then gets the result. */
  inPlace(operand, collective) {
    if (!(operand instanceof Section)) held.set(operand, Section.holding(this.out, operand));
    const section = held.get(operand) ?? operand;
    const packed = section.contiguous ? section : section.get();
    collective(packed);
    if (packed !== section) section.put(packed);
    return section;
  }

  reduce(operand, op, { root = -1 } = {}) {
    return this.inPlace(operand, ({ address, length, type }) =>
      this.out.call("reduce", this.handle, address, length, TYPES.indexOf(type), 1 + OPS.indexOf(op), root),
    );
  }

  max(value) {
    return this.reduce(value.get(), "max");
  }

  /** Without an operand, it takes a pointer. */
  broadcast(operand = word(this.out, this.out.scratch(4)), root) {
    return this.inPlace(operand, ({ address, bytes }) => this.out.call("broadcast", this.handle, address, bytes, root));
  }

  run(body) {
    this.out.call("change_team", this.handle);
    body();
    this.out.call("end_team");
  }

  free() {
    this.out.call("free_team", this.handle);
  }

  failedImages() {
    return [];
  }
}

/** An array in the program's own part of memory. */
export function allocateLocal(out, type, shape) {
  const array = Section.zeros(out, type, shape);
  return Object.assign(array, { ref: word(out, out.keep(array.address)), free() {} });
}
