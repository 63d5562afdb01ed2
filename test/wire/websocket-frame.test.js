import { expect, test } from "vitest";
import { Sender } from "ws";
import { FrameBuffer } from "../../transport/net/protocol/records.ts";
import { Frame, headerBytes, Opcode, prependHeader } from "../../transport/net/protocol/websocket-frame.ts";
import { hex, join } from "./frames.js";

const CASES = [0, 1, 125, 126, 127, 65535, 65536].flatMap((length) => [
  [length, false],
  [length, true],
]);
const payloadOf = (length) => Uint8Array.from({ length }, (_, k) => k * 7);
const framedByWs = (payload, options) =>
  join(...Sender.frame(Buffer.from(payload), { fin: true, opcode: 2, ...options }));

test.each(CASES)("a header for %i bytes, masked %s, is the one that ws writes", (length, mask) => {
  const buffer = new FrameBuffer(join(new Uint8Array(16).fill(0xff), payloadOf(length)));
  const at = prependHeader(buffer.view, 16, 16 + length, Opcode.Binary, mask);
  expect(hex(buffer.bytes.subarray(at))).toBe(
    hex(framedByWs(payloadOf(length), { mask, generateMask: (bytes) => bytes.fill(0) })),
  );
  expect(headerBytes(length, mask)).toBe(16 - at);
});

test.each(CASES)("a frame of %i bytes from ws, masked %s, is whole only with its last byte", (length, mask) => {
  const { view, bytes } = new FrameBuffer(join(new Uint8Array(1), framedByWs(payloadOf(length), { mask })));
  const frame = new Frame();
  let limit = 1;
  while (!frame.read(view, 1, limit, 65536)) limit++;
  frame.unmask(bytes);
  expect([limit, frame.opcode]).toEqual([bytes.length, Opcode.Binary]);
  expect(hex(bytes.subarray(frame.start, frame.end))).toBe(hex(payloadOf(length)));
});

test.each([
  ["text", "8100"],
  ["a fragment", "0200"],
  ["compressed", "c200"],
  ["a ping", "8900"],
  ["too long", "827e0101"],
  ["longer than 4 GiB", "827f0000000100000000"],
])("a frame that is %s is invalid", (_, header) => {
  const { view, bytes } = new FrameBuffer(Buffer.from(header, "hex"));
  const frame = new Frame();
  expect([frame.read(view, 0, bytes.length, 256), frame.opcode]).toEqual([true, Opcode.Invalid]);
});
