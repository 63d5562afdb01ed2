import { describe, expect, test } from "vitest";
import { overSockets, run } from "./support.js";
import { program } from "./wat.js";

/** Runs `body` on three images. It has $me, $right, $x (a symmetric block) and `(call $expect found wanted)`. */
async function passes(processes, body, definitions = "") {
  const module = program(
    `(global $x (mut i32) #0) (global $me (mut i32) #0) (global $right (mut i32) #0) ${definitions}
    (func $expect (param i32 i32) (if (i32.ne (local.get 0) (local.get 1)) (then (call $error_stop (i32.add #100 (local.get 0)) #0 #0))))
    (func (export "_start") (local $k i32) (local $team i32)
      (global.set $me (call $this_image #0))
      (global.set $right (i32.rem_u (i32.add $ME #1) #3))
      (global.set $x (call $allocate #0 #40000 #0 #0))
      ${body})`
      .replaceAll("$ME", "(global.get $me)")
      .replaceAll("$X", "(global.get $x)"),
  );
  const { code, stderr } = await run(module, 3, processes);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
}

describe.each([1, 2, overSockets(2), overSockets(3)])("with --procs %s", (processes) => {
  test("version 1's collectives read after all have entered, and write before any returns", () => {
    // Every image starts with 1. Image 0 comes late, and first puts 20 into image 2. Then each reads its neighbour.
    const late = (type, call, offset, wanted) => `
      (${type}.store $X (${type}.const 1)) (${type}.store #16 (${type}.const 20)) (call $sync_team #0 #0)
      (if (i32.eqz $ME) (then (drop (memory.atomic.wait32 #8 #0 (i64.const 20000000))) (call $put #2 $X #16 #8 #0 #0)))
      ${call}
      (call $get (global.get $right) (i32.add $X #${offset}) #24 #8 #0)
      (call $expect (${type === "f64" ? "i32.trunc_f64_s" : "i32.wrap_i64"} (${type}.load #24)) #${wanted})
      (call $sync_team #0 #0)`;
    const calls = [
      ...[1, 2, 4000].map((count) => late("f64", `(call $reduce #0 $X #${count} #9 #1 #-1 #0)`, 0, 22)),
      late("i64", "(call $reduce_with #0 $X #1 #8 #0 #0 #-1 #0)", 0, 22),
      ...[8, 32000].map((bytes) => late("i64", `(call $broadcast #0 $X #${bytes} #2 #0)`, 0, 20)),
      late("i64", "(call $all_gather #0 (i32.add $X #64) $X #8 #0)", 80, 20),
    ];
    const sum = `(table (export "table") 1 funcref) (elem #0 $sum) (func $sum (param i32 i32 i32 i32)
      (i64.store (local.get 1) (i64.add (i64.load (local.get 0)) (i64.load (local.get 1)))))`;
    return passes(processes, calls.join(""), sum);
  });

  test.each([8, 24])("a put of %i bytes never shows half of a variable", (bytes) =>
    passes(
      processes,
      `(memory.fill #64 #255 #32)
      (if (i32.eqz $ME) (then
        (loop (call $put #2 $X #64 #${bytes} #0 #0) (call $put #2 $X #128 #${bytes} #0 #0)
          (br_if 0 (i32.lt_u (local.tee $k (i32.add (local.get $k) #1)) #100000)))
        (call $event_post #2 (i32.add $X #256) #0)))
      (if (i32.eq $ME #2) (then
        (loop (call $expect (i64.le_u (i64.add (i64.atomic.load $X) (i64.const 1)) (i64.const 1)) #1)
          (br_if 0 (i32.eqz (i32.atomic.load offset=256 $X))))))`,
    ),
  );

  test("version 2 forms a team from a list, and reduces, broadcasts, collects and transposes into a result", () =>
    passes(
      processes,
      `(i32.store #16 (i32.add $ME #1)) (i32.store #20 (i32.add $ME #11))
      (if (i32.ne $ME #1) (then
        (local.set $team (call $team_of #200 #2 #0))
        (call $expect (call $this_image (local.get $team)) (i32.eqz $ME))
        (call $reduce_into (local.get $team) $X #16 #2 #4 #1 #0)
        (call $expect (i32.load offset=4 $X) #24) (call $expect (i32.load #16) (i32.add $ME #1))
        (call $broadcast_into (local.get $team) $X #16 #4 #0 #0)
        (call $expect (i32.load $X) #3)
        (call $free_team (local.get $team) #0)))
      (drop (call $team_of #200 #1 #8))
      (call $expect (i32.load #8) (select #0 #8 (i32.eq $ME #2)))

      (f64.store #32 (f64.convert_i32_s $ME)) (call $reduce_into #0 #40 #32 #1 #9 #4 #0)
      (call $expect (i32.trunc_f64_s (f64.load #40)) #2)

      (call $collect #0 $X #16 (i32.mul $ME #4) #0)
      ${[2, 3, 13].map((value, k) => `(call $expect (i32.load offset=${4 * k} $X) #${value})`).join("")}

      ${[0, 1, 2].map((k) => `(i32.store #${300 + 8 * k} (i32.add (i32.mul $ME #10) #${k}))`).join("")}
      (call $all_to_all #0 $X #300 #1 #4 #3 #2 #0)
      ${[0, 1, 2].map((k) => `(call $expect (i32.load offset=${12 * k} $X) (i32.add $ME #${10 * k}))`).join("")}
      (call $all_to_all #0 $X #300 (i32.add $ME #1) #4 #1 #1 #8)
      (call $expect (i32.load #8) #13)`,
      '(data #200 "\\02\\00\\00\\00\\00\\00\\00\\00")',
    ));
});
