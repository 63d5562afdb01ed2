// The calls of WASI preview 1, on a plain buffer. Offsets and numbers are those of its specification.
import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { createWasi } from "../../host/wasm/wasi/index.ts";
import { CheckedMemory } from "../../host/wasm/wasi/memory.ts";
import { fileCalls } from "../../host/node/guest-files.ts";
import { folder, run, save, saveWat } from "./support.js";

const [BADF, FAULT, NOSYS, SPIPE] = [8, 21, 52, 70];
const END = 4096;
const bytes = Buffer.alloc(2 * END);
const [u32, u64] = [(at) => bytes.readUInt32LE(at), (at) => bytes.readBigUInt64LE(at)];
let wasi, written;

beforeEach(() => {
  bytes.fill(255);
  written = [];
  const system = { args: ["p", "größe"], env: { A: "é" }, write: (_, data) => written.push(data), files: fileCalls };
  wasi = createWasi(new CheckedMemory(bytes.buffer, (_, high) => high <= END), system);
});

function open(name, how = 0) {
  expect(wasi.path_open(3, 1, 2000, bytes.write(join(folder, name), 2000), how, 2n, 0n, 1, 0)).toBe(0);
  return u32(0);
}

test("filestat, fdstat and prestat", () => {
  const fd = open(save("seven", "abcdefg"));
  const { dev, ino, atimeNs, mtimeNs, ctimeNs } = statSync(join(folder, "seven"), { bigint: true });
  wasi.fd_filestat_get(fd, 0);
  expect([0, 8, 16, 24, 32, 40, 48, 56].map(u64)).toEqual([dev, ino, 4n, 1n, 7n, atimeNs, mtimeNs, ctimeNs]);
  expect(bytes[64]).toBe(255);
  wasi.fd_fdstat_get(fd, 100);
  expect([bytes[100], bytes.readUInt16LE(102), u64(108), bytes[124]]).toEqual([4, 1, 2n, 255]);
  wasi.fd_prestat_get(3, 200);
  expect([bytes[200], u32(204), wasi.fd_prestat_get(fd, 200)]).toEqual([0, 1, BADF]);
});

test("dirent, and a buffer that ends inside one", () => {
  mkdirSync(join(folder, "listed"));
  const { ino } = statSync(join(folder, save("listed/abc", "")), { bigint: true });
  const fd = open("listed", 2);
  wasi.fd_readdir(fd, 100, 30, 0n, 0);
  expect([u32(0), bytes[130]]).toEqual([30, 255]);
  wasi.fd_readdir(fd, 100, 99, 2n, 0);
  expect([u32(0), u64(100), u64(108), u32(116), bytes[120]]).toEqual([27, 3n, ino, 3, 4]);
  expect(bytes.toString("utf8", 124, 127)).toBe("abc");
});

test("subscription and event: the earlier of two clocks, one of them absolute", () => {
  bytes.fill(0, 0, 96);
  [
    [11n, 10n ** 15n, 0],
    [22n, 10n ** 15n, 1],
  ].forEach(([userdata, timeout, flags], k) => {
    bytes.writeBigUInt64LE(userdata, 48 * k);
    bytes.writeBigUInt64LE(timeout, 48 * k + 24);
    bytes.writeUInt16LE(flags, 48 * k + 40);
  });
  expect(wasi.poll_oneoff(0, 200, 2, 300)).toBe(0);
  expect([u32(300), u64(200), u32(208), bytes[232]]).toEqual([1, 22n, 0, 255]);
});

test("arguments and the environment are counted in bytes", () => {
  wasi.args_sizes_get(0, 4);
  wasi.environ_sizes_get(8, 12);
  wasi.args_get(16, 100);
  expect([0, 4, 8, 12, 16, 20].map(u32)).toEqual([2, 10, 1, 5, 100, 102]);
  expect(bytes.toString("utf8", 100, 110)).toBe("p\0größe\0");
});

test("a pointer outside memory is EFAULT, and nothing happens", () => {
  const fd = open(save("faults", "text"));
  [100, 4, END - 1, 2].forEach((value, k) => bytes.writeUInt32LE(value, 4 * k));
  const answers = [
    wasi.fd_write(1, 0, 2, 50),
    wasi.fd_write(1, 0, 1, -4),
    wasi.fd_write(1, 0, -1, 50),
    wasi.fd_read(fd, 8, 1, 50),
    wasi.fd_filestat_get(fd, END - 63),
    wasi.random_get(END, 1),
    wasi.clock_time_get(0, 0n, -8),
    wasi.args_get(0, END - 3),
    wasi.path_unlink_file(3, END, 5),
    wasi.poll_oneoff(0, 0, -1, 0),
  ];
  expect(answers).toEqual(answers.map(() => FAULT));
  expect([written, bytes[END]]).toEqual([[], 255]);
  expect([wasi.fd_close(99), wasi.fd_tell(1, 0), wasi.sock_accept(1, 0, 0)]).toEqual([BADF, SPIPE, NOSYS]);
});

test("a module may write from address 0, and not from past its memory", async () => {
  const program = saveWat(`(module (import "env" "memory" (memory 1 1 shared))
    (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
    (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
    (data (i32.const 0) "ok\\n\\00" "\\00\\00\\00\\00\\03\\00\\00\\00" "\\ff\\ff\\00\\00\\03\\00\\00\\00")
    (func (export "_start") (drop (call $write (i32.const 1) (i32.const 4) (i32.const 1) (i32.const 32)))
      (call $exit (call $write (i32.const 1) (i32.const 12) (i32.const 1) (i32.const 32)))))`);
  expect(await run(program, 1)).toMatchObject({ code: FAULT, stdout: "ok\n" });
});
