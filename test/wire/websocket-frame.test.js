import { expect, test } from "vitest";
import { Sender } from "ws";
import { FrameBuffer } from "../../transport/net/protocol/records.ts";
import {
  WebSocketFrame,
  headerBytes,
  FrameOpcode,
  prependHeader,
  Reassembly,
} from "../../transport/net/protocol/websocket-frame.ts";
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
  const at = prependHeader(buffer.view, 16, 16 + length, FrameOpcode.Binary, mask);
  expect(hex(buffer.bytes.subarray(at))).toBe(
    hex(framedByWs(payloadOf(length), { mask, generateMask: (bytes) => bytes.fill(0) })),
  );
  expect(headerBytes(length, mask)).toBe(16 - at);
});

test.each(CASES)("a frame of %i bytes from ws, masked %s, is whole only with its last byte", (length, mask) => {
  const { view, bytes } = new FrameBuffer(join(new Uint8Array(1), framedByWs(payloadOf(length), { mask })));
  const frame = new WebSocketFrame();
  let limit = 1;
  while (!frame.read(view, 1, limit, 65536)) limit++;
  frame.unmask(bytes);
  expect([limit, frame.opcode]).toEqual([bytes.length, FrameOpcode.Binary]);
  expect(hex(bytes.subarray(frame.start, frame.end))).toBe(hex(payloadOf(length)));
});

test.each([
  ["text", "8100"],
  ["compressed", "c200"],
  ["a fragment of a ping", "0900"],
  ["a ping of 126 bytes", "897e007e"],
  ["of a reserved kind", "8b00"],
  ["too long", "827e0101"],
  ["longer than 4 GiB", "827f0000000100000000"],
])("a frame that is %s is invalid", (_, header) => {
  const { view, bytes } = new FrameBuffer(Buffer.from(header, "hex"));
  const frame = new WebSocketFrame();
  expect([frame.read(view, 0, bytes.length, 256), frame.opcode]).toEqual([true, FrameOpcode.Invalid]);
});

function readFrame(text) {
  const { view, bytes } = new FrameBuffer(Buffer.from(text, "hex"));
  const frame = new WebSocketFrame();
  expect(frame.read(view, 0, bytes.length, 256)).toBe(true);
  return [frame, bytes];
}

test.each([
  ["a first fragment", "0200", FrameOpcode.Binary, false],
  ["a last fragment", "8000", FrameOpcode.Continuation, true],
  ["a ping", "8900", FrameOpcode.Ping, true],
  ["a pong", "8a00", FrameOpcode.Pong, true],
])("a frame that is %s is valid", (_, text, opcode, final) => {
  expect(readFrame(text)[0]).toMatchObject({ opcode, final });
});

test("fragments are joined, message after message", () => {
  const fragments = new Reassembly(3);
  const add = (text) => fragments.add(...readFrame(text)) && (fragments.open ? "open" : hex(fragments.message));
  expect(["0201aa", "0000", "8002bbcc", "0200", "8001dd"].map(add)).toEqual(["open", "open", "aabbcc", "open", "dd"]);
});

test.each([
  ["a continuation of nothing", ["8000"]],
  ["a message inside another", ["0200", "8200"]],
  ["too many bytes in all", ["0202aabb", "8002ccdd"]],
])("fragments with %s are refused", (_, texts) => {
  const fragments = new Reassembly(3);
  expect(texts.map((text) => fragments.add(...readFrame(text))).indexOf(false)).toBe(texts.length - 1);
});
