import { writeFileSync } from "node:fs";
import { deflateSync, gzipSync } from "node:zlib";

const uint32 = (value: number) => Buffer.of(value >>> 24, value >>> 16, value >>> 8, value);

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  // A gzip trailer starts with the CRC that PNG wants; zlib.crc32 is missing before Node 20.15.
  const crc = gzipSync(body).subarray(-8).readUInt32LE();
  return Buffer.concat([uint32(data.length), body, uint32(crc)]);
}

/** Writes rows of values from 0 to 1 in the colours of hot metal: black, red, yellow, white. */
export function writePng(path: string, width: number, values: Float64Array): void {
  const height = values.length / width;
  const lines = new Uint8ClampedArray(height * (1 + 3 * width)); // Each starts with filter type 0.
  values.forEach((value, k) => {
    const at = 3 * k + Math.floor(k / width) + 1;
    for (let channel = 0; channel < 3; channel++) lines[at + channel] = 255 * (3 * value - channel);
  });
  writeFileSync(path, Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([uint32(width), uint32(height), Buffer.of(8, 2, 0, 0, 0)])),
    chunk("IDAT", deflateSync(lines)),
    chunk("IEND", Buffer.alloc(0)),
  ]));
}
