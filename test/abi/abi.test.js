import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ALL_PARAMETERS, PARAMETERS, STAT_CODES, WITH_RESULT } from "../../host/abi/signatures.ts";
import { assemble, EVERY_REACH, folder, inRepository, overSockets, run, save, saveWat } from "./support.js";
import { MEMORY, program } from "./wat.js";

const page = readFileSync(inRepository("docs/reference/abi.md"), "utf8");

describe("version 1", () => {
  test("the page's program runs", async () => {
    const { lines, code } = await run(saveWat(/```wat\n(.*?)```/s.exec(page)[1]), 4);
    expect({ lines, code }).toEqual({ lines: Array(4).fill("sum 6"), code: 0 });
  });

  test.each([...EVERY_REACH, overSockets(4)])("the committed module runs with --procs %s", async (processes) => {
    const { lines, stderr } = await run(inRepository("test/abi/fixtures/v1.wasm"), 4, processes);
    expect(lines, stderr).toEqual(["ok", "ok", "ok"]);
  });

  test("the committed module is its source, and the page, the header and the runtime have its imports", () => {
    const committed = readFileSync(inRepository("test/abi/fixtures/v1.wasm"));
    expect(committed.equals(assemble(readFileSync(inRepository("test/abi/fixtures/v1.wat"), "utf8")))).toBe(true);
    const imported = WebAssembly.Module.imports(new WebAssembly.Module(committed)).filter(
      ({ module }) => module === "coarray_v1",
    );
    expect(imported.map(({ name }) => name).sort()).toEqual(Object.keys(PARAMETERS).sort());

    const count = (list) => (list === "" || list.trim() === "void" ? 0 : list.split(",").length);
    const documented = [...page.matchAll(/^\| `(\w+)\((.*?)\)( → \w+)?` \|/gm)].slice(1);
    expect(Object.fromEntries(documented.map(([, name, list]) => [name, count(list)]))).toEqual(ALL_PARAMETERS);
    expect(
      documented
        .filter((row) => row[3])
        .map((row) => row[1])
        .sort(),
    ).toEqual([...WITH_RESULT].sort());
    const header = readFileSync(inRepository("guest/shmem/include/coarray.h"), "utf8");
    const declared = [...header.matchAll(/^COARRAY_IMPORT(?:_V2)?_\([^,]+, (\w+),(.*?)\);/gms)];
    expect(Object.fromEntries(declared.map(([, name, list]) => [name, count(list)]))).toEqual(ALL_PARAMETERS);
  });

  test("a start section may communicate, and sees every image's data", async () => {
    const { code, stderr } = await run(
      program(`(data #16 "\\07") (start $main)
      (func $main (call $get #2 #16 #20 #1 #0) (if (i32.ne (i32.load #20) #7) (then unreachable)))`),
      3,
    );
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  });

  test.each([2, overSockets(2)])("addresses above 2 GiB work, with --procs %s", async (processes) => {
    const text = readFileSync(inRepository("test/abi/fixtures/v1.wat"), "utf8")
      .replace("(memory 1 4 shared)", "(memory 1 65536 shared)")
      .replace("(call $own_memory)", "");
    const { lines, stderr } = await run(saveWat(text), 4, processes);
    expect(lines, stderr).toEqual(["ok", "ok", "ok"]);
  });
});

describe("a module is refused", () => {
  const START = '(func (export "_start"))';
  test.each([
    [
      "with an unknown import",
      `${MEMORY} (import "coarray_v1" "teleport" (func)) (import "env" "f" (func)) ${START}`,
      /unknown imports coarray_v1\.teleport, env\.f\..*ABI version 1/,
    ],
    ["with a newer ABI", `(import "coarray_v2" "put" (func)) ${START}`, /needs ABI version 2 .* has version 1/],
    [
      "with an import of the wrong type",
      `${MEMORY} (import "coarray_v1" "this_image" (func (result i64))) ${START}`,
      /this_image as \(\) -> \(i64\), .* \(i32\) -> \(i32\)/,
    ],
    [
      "with unshared memory",
      `(import "env" "memory" (memory 1)) ${START}`,
      /not shared.*--shared-memory.*--sharedMemory/,
    ],
    ["with a memory of its own", `(memory 1) ${START}`, /does not import a shared memory.*--import-memory/],
    [
      "with 4 GiB of memory",
      `(import "env" "memory" (memory 65536 65536 shared)) ${START}`,
      /starts at 4096 MiB, .* at most 40\d\d MiB/,
    ],
    ["with nothing to run", MEMORY, /no function _start/],
  ])("%s", async (_, text, message) => {
    expect(await run(saveWat(`(module ${text})`), 2)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(message),
    });
  });

  test("that is no module, once for all processes", async () => {
    const { code, stderr } = await run(save("text.wasm", "(module)"), 2, 2);
    expect(stderr.match(/cannot run text\.wasm: it is not valid WebAssembly/g)).toHaveLength(1);
    expect(code).toBe(1);
  });
});

describe("mistakes", () => {
  // $x is a live block of 64 bytes, $y a freed one, and 200 and 300 are descriptors.
  const X = "(global.get $x)";
  const describeAt = (at, address, type, rank, extent, stride, index = "#0") =>
    [address, `#${type}`, index, `#${rank}`, `#${extent}`, `#${stride}`]
      .map((value, k) => `(i32.store #${at + 4 * k} ${value})`)
      .join(" ");
  const section = (...fields) =>
    `${describeAt(200, ...fields)} ${describeAt(300, "#16", 4, 1, 4, 0)} (call $put_section #1 #200 #300 #0 #8)`;
  const CASES = [
    [`(call $put #2 ${X} #16 #4 #0 #8)`, "INVALID_IMAGE"],
    [`(call $put #-1 ${X} #16 #4 #0 #8)`, "INVALID_IMAGE"],
    ["(call $put #1 #0 #16 #4 #0 #8)", "OUT_OF_BOUNDS"],
    [`(call $put #1 ${X} #16 #65 #0 #8)`, "OUT_OF_BOUNDS"],
    [`(call $put #1 ${X} #16 #-1 #0 #8)`, "OUT_OF_BOUNDS"],
    [`(call $put #1 ${X} #262142 #4 #0 #8)`, "OUT_OF_BOUNDS"],
    ["(call $put #1 #-4 #16 #8 #0 #8)", "OUT_OF_BOUNDS"],
    ["(call $put #1 (i32.sub (call $heap_start) #8) #16 #4 #0 #8)", "OUT_OF_BOUNDS"],
    ["(call $put #1 (i32.add (call $heap_start) (call $heap_size)) #16 #4 #0 #8)", "OUT_OF_BOUNDS"],
    ["(call $put #1 (global.get $y) #16 #4 #0 #8)", "USE_AFTER_FREE"],
    [`(call $put #1 ${X} #16 #4 #-4 #8)`, "OUT_OF_BOUNDS"],
    [`(call $put #1 ${X} #16 #4 #402 #8)`, "INVALID_ARGUMENT"],
    ["(call $put #1 #-1 #-1 #0 #0 #8)", "OK"],
    [`(call $get #1 ${X} #0 #4 #8)`, "OUT_OF_BOUNDS"],
    [section(X, 4, 1, 4, 21), "OUT_OF_BOUNDS"],
    [section("#8", 4, 1, 4, -4), "OUT_OF_BOUNDS"],
    [section(X, 4, 1, 4, 2 ** 31 - 1), "OUT_OF_BOUNDS"],
    [section(X, 4, 1, 5, 4), "SHAPE_MISMATCH"],
    [section(X, 4, 16, 4, 4), "INVALID_ARGUMENT"],
    [section(X, 12, 1, 4, 4), "INVALID_ARGUMENT"],
    [section(X, 6, 1, 4, 8), "INVALID_ARGUMENT"],
    [`(i32.store #412 #16) ${section(X, 4, 1, 4, 4, "#400")}`, "OUT_OF_BOUNDS"],
    [`(i32.store #412 #0x40000000) ${section(X, 4, 1, 4, 4, "#400")}`, "OUT_OF_BOUNDS"],
    ["(call $put_section #1 #-8 #300 #0 #8)", "OUT_OF_BOUNDS"],
    [`${describeAt(200, X, 9, 1, 4, 8)} (call $accumulate #1 #200 #300 #7 #0 #0 #8)`, "INVALID_ARGUMENT"],
    ["(call $accumulate #1 #200 #300 #1 #-16 #0 #8)", "OUT_OF_BOUNDS"],
    [`(call $atomic #1 (i32.add ${X} #4) #6 #2 #16 #0 #0 #8)`, "INVALID_ARGUMENT"],
    [`(call $atomic #1 ${X} #2 #2 #16 #0 #0 #8)`, "INVALID_ARGUMENT"],
    [`(call $atomic #1 ${X} #4 #7 #16 #0 #0 #8)`, "INVALID_ARGUMENT"],
    [`(call $atomic #1 ${X} #4 #2 #16 #0 #-2 #8)`, "OUT_OF_BOUNDS"],
    [`(call $atomic #1 ${X} #4 #2 #0 #0 #0 #8)`, "OUT_OF_BOUNDS"],
    [`(call $atomic #1 ${X} #4 #6 #16 #0 #0 #8)`, "OUT_OF_BOUNDS"],
    [`(call $atomic #1 ${X} #6 #2 #262140 #0 #0 #8)`, "OUT_OF_BOUNDS"],
    [`(call $atomic #1 (i32.add ${X} #64) #4 #2 #16 #0 #0 #8)`, "OUT_OF_BOUNDS"],
    [`(call $atomic #1 ${X} #9 #5 #16 #0 #0 #8)`, "INVALID_ARGUMENT"],
    [`(call $atomic #1 ${X} #4 #0 #0 #0 #24 #8)`, "OK"],
    [`(call $get #1 ${X} #24 #65 #8)`, "OUT_OF_BOUNDS"],
    [`(call $get #1 ${X} #24 #4 #8)`, "OK"],
    ["(call $event_post #1 (global.get $y) #8)", "USE_AFTER_FREE"],
    [`(call $unlock #1 ${X} #8)`, "UNLOCKED"],
    [`(call $lock #1 ${X} #0) (call $lock #1 ${X} #8)`, "LOCKED"],
    ["(call $end_critical #0 #8)", "UNLOCKED"],
    ["(call $sync_team #99 #8)", "INVALID_ARGUMENT"],
    ["(call $sync_images #0 #16 #1 #8)", "INVALID_IMAGE"],
    ["(call $sync_images #0 #16 #0x7fffffff #8)", "OUT_OF_BOUNDS"],
    ["(call $end_team #8)", "INVALID_ARGUMENT"],
    ["(call $free_team #0 #8)", "INVALID_ARGUMENT"],
    ["(call $deallocate (global.get $y) #8)", "USE_AFTER_FREE"],
    [`(call $deallocate (i32.add ${X} #8) #8)`, "INVALID_ARGUMENT"],
    ["(call $reduce #0 #16 #0x40000000 #4 #1 #-1 #8)", "OUT_OF_BOUNDS"],
    ["(call $reduce_with #0 #16 #1 #4 #1 #0 #-1 #8)", "INVALID_ARGUMENT"],
    ["(call $broadcast #0 #16 #4 #2 #8)", "INVALID_IMAGE"],
  ];
  const COLLECTIVE = [
    ["(drop (call $allocate #0 #-1 #0 #8))", "OUT_OF_MEMORY"],
    ["(drop (call $allocate #0 (call $this_image #0) #0 #8))", "COLLECTIVE_MISMATCH"],
    [`(call $reduce #0 ${X} (i32.add (call $this_image #0) #1) #9 #1 #-1 #8)`, "COLLECTIVE_MISMATCH"],
    [`(call $broadcast #0 ${X} #4 (call $this_image #0) #8)`, "COLLECTIVE_MISMATCH"],
  ];
  const calls = (cases) => cases.map(([call]) => `${call} (call $print)`).join("\n");

  test.each(EVERY_REACH)("give a stat code and touch no other image, with --procs %s", async (processes) => {
    const { stdout, code, stderr } = await run(
      program(`
      (global $x (mut i32) #0) (global $y (mut i32) #0)
      (data #16 "\\ff\\ff\\ff\\ff\\ff\\ff\\ff\\ff") (data #32 "\\28\\00\\00\\00\\02\\00\\00\\00?\\n")
      (func $print (if (call $this_image #0) (then (return)))
        (i32.store8 #40 (i32.add #65 (i32.load #8))) (drop (call $fd_write #1 #32 #1 #48)))
      (func (export "_start") (local $k i32)
        (global.set $x (call $allocate #0 #64 #0 #0))
        (drop (call $allocate #0 #0 #0 #0))
        (global.set $y (call $allocate #0 #64 #0 #0))
        (call $deallocate (global.get $y) #0)
        (if (i32.eqz (call $this_image #0)) (then ${calls(CASES)}))
        ${calls(COLLECTIVE)}
        (call $sync_team #0 #0)
        (loop (if (i32.load (i32.add ${X} (local.get $k))) (then unreachable))
          (br_if 0 (i32.lt_u (local.tee $k (i32.add (local.get $k) #4)) #192))))`),
      2,
      processes,
    );
    const codes = stdout
      .trim()
      .split("\n")
      .map((letter) => STAT_CODES[letter.charCodeAt(0) - 65]);
    expect(
      [...CASES, ...COLLECTIVE].map(([call], k) => [call, codes[k]]),
      stderr,
    ).toEqual([...CASES, ...COLLECTIVE]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  });

  const onImageOne = (body) =>
    program(`(data #16 "gr\\c3\\b6\\c3\\9fe") (func $inner ${body})
    (func $outer (export "_start") (if (call $this_image #0) (then (call $inner))) (call $sync_team #0 #0))`);
  const STACK = "\n    at inner\n    at outer\n";

  test.each([
    ["a trap", "unreachable", 1, `image 1: RuntimeError: unreachable${STACK}`],
    [
      "an error without a stat",
      "(call $get #0 #16 #16 #4 #0) (call $get #0 #262143 #16 #4 #0)",
      1,
      "image 1: get: the remote data, 4 bytes at 0x3ffff on image 0, does not fit the program's memory, " +
        `which ends at 0x40000 (OUT_OF_BOUNDS)${STACK}`,
    ],
    ["a bad stat", "(call $flush #-1 #-2)", 1, expect.stringContaining("image 1: flush: stat, 4 bytes at 0xfffffffe")],
    ["abort", "(call $abort #16 #7)", 1, `image 1: abort: größe${STACK}`],
    ["error_stop", "(call $error_stop #42 #16 #7)", 42, "image 1: error stop: größe\n"],
    [
      "a deadlock",
      "(call $wait_change #16 #16 #4 #0)",
      1,
      expect.stringMatching(
        /^deadlock.*\n.*sync_team of the world team, for image 1 +outer\n.*4 bytes at 0x10 +inner\n/,
      ),
    ],
  ])("%s ends the job", async (_, body, code, stderr) => {
    expect(await run(onImageOne(body), 2)).toMatchObject({ code, stderr });
  });

  test.each([
    ["unreachable", /^image 2: RuntimeError/],
    ["(call $error_stop #1 #16 #7)", /^image 2: error stop: größe/],
    ["(call $get #2 #16 #16 #4 #0)", /^image 2: get: there is no image 3: the world team has images 1 to 2 /],
    ["(call $get #-1 #16 #16 #4 #0)", /^image 2: get: there is no image 0: /],
    ["(call $fail_image)", /^image 2 failed: .*\nimage 1: sync_team .*: image 2 has failed .*\n {2}image 2 failed: /s],
    ["(call $wait_change #16 #16 #4 #0)", /^deadlock.*\n {2}image 1 .* for image 2 .*\n {2}image 2 .* 4 bytes at 0x10/],
  ])("a Fortran module's reports count images from 1: %s", async (body, message) => {
    const section = Buffer.from("\0\x18\x10coarray.languagefortran");
    const module = save("fortran.wasm", Buffer.concat([readFileSync(join(folder, onImageOne(body))), section]));
    expect((await run(module, 2, 2)).stderr).toMatch(message);
  });
});
