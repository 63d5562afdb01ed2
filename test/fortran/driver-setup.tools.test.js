// Choosing a gfortran, and `coarray setup`.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { coarray, folder, run, save } from "../abi/support.js";
import { needs } from "../support/tools.js";
import { GFORTRAN, needsFortran, program } from "./support.js";

function saveTree(name, files) {
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name, file)), { recursive: true });
    writeFileSync(join(folder, name, file), text, { mode: 0o755 });
  }
  return join(folder, name);
}

/** A cache that has all of the usual one's entries, but for LAPACK. */
function cacheWithoutLapack(name) {
  const usual = join(process.env.XDG_CACHE_HOME || join(process.env.HOME, ".cache"), "coarray");
  mkdirSync(join(folder, name, "coarray"), { recursive: true });
  for (const entry of readdirSync(usual).filter((entry) => !entry.startsWith("lapack"))) {
    symlinkSync(join(usual, entry), join(folder, name, "coarray", entry));
  }
  return { XDG_CACHE_HOME: join(folder, name) };
}

/** A gfortran of a release whose source is nowhere. */
const unknownRelease = (name) =>
  saveTree(name, {
    gfortran: `#!/bin/sh\ncase $1 in -dumpfullversion) echo 14.99.0;; *) PATH='${process.env.PATH}' exec ${GFORTRAN} "$@";; esac\n`,
  });

describe.runIf(needsFortran())("setting up", () => {
  test("a gfortran that cannot be used is passed over for the next, which is named", async () => {
    const PATH = [unknownRelease("first"), dirname(GFORTRAN), process.env.PATH].join(delimiter);
    const args = ["fc", "-c", save("empty.f90", "end\n")];
    expect(await coarray(args, { env: { PATH, COARRAY_FC: "" } })).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^coarray fc: using \S+gfortran 1.* since \S+first\/gfortran lacks GCC's source/),
    });
    expect(await coarray(args, { env: { COARRAY_FC: join(folder, "first/gfortran") } })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("For the source of GCC 14.99.0:\n  coarray setup fortran"),
    });
  });

  test.runIf(needs("xz"))("a source from GCC's makers is unpacked only if its checksum is right", async () => {
    const parts = ["libgfortran/a", "libgcc/gthr.h", "gcc/BASE-VER", "gcc/fortran/a.h", "gcc/fortran/a.def"];
    saveTree("release", Object.fromEntries(parts.map((part) => [part, "13.1.0"])));
    const archive = execFileSync("tar", ["-cJ", "release"], { cwd: folder });
    let sums = "";
    const server = createServer(({ url }, response) =>
      response.end({ "/gcc-14.99.0/sha512.sum": sums, "/gcc-14.99.0/gcc-14.99.0.tar.xz": archive }[url]),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const env = {
      XDG_CACHE_HOME: join(folder, "fresh"),
      COARRAY_FC: join(unknownRelease("second"), "gfortran"),
      COARRAY_GCC_MIRROR: `http://127.0.0.1:${server.address().port}`,
    };
    expect((await coarray(["setup", "fortran"], { env })).stderr).toContain("has no checksum of gcc-14.99.0.tar.xz");
    sums = `${"0".repeat(128)}  gcc-14.99.0.tar.xz\n`;
    expect((await coarray(["setup", "fortran"], { env })).stderr).toContain("has the wrong checksum");
    sums = `${createHash("sha512").update(archive).digest("hex")}  gcc-14.99.0.tar.xz\n`;
    expect((await coarray(["setup", "fortran"], { env })).stderr).toContain("is not the source of GCC 14");
  });

  test(
    "-lblas names the command until LAPACK is set up, and GEMM and MATMUL then multiply",
    { timeout: 240_000 },
    async () => {
      const env = cacheWithoutLapack("cache");
      const link = ["fc", "-DBLAS", program("products.F90"), "-llapack", "-lblas", "-o", "products.wasm"];
      expect(await coarray(link, { env })).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("coarray setup lapack"),
      });
      env.COARRAY_LAPACK_SOURCE = saveTree("lapack", {
        "BLAS/SRC/xerbla.f":
          "      SUBROUTINE XERBLA(NAME, K)\n      CHARACTER*(*) NAME\n      PRINT '(A,I0)', NAME, K\n      END\n",
        "SRC/twice.f90": "subroutine twice(x)\nx = 2 * x\nend\n",
      });
      expect((await coarray(["setup", "lapack"], { env })).code).toBe(0);
      expect(await coarray(link, { env })).toMatchObject({ code: 0, stderr: "" });
      expect(await run("products.wasm", 1)).toMatchObject({ code: 0, stdout: "ok\n" });
      const source = `#include <stdio.h>\nvoid twice_(), dgemm_();\nint main(void) { float x = 2; int n = 2, one = 1;
      twice_(&x); printf("%g\\n", x); dgemm_("N", "N", &n, &n, &n, 0, 0, &one, 0, &n, 0, 0, &n); }`;
      expect((await coarray(["cc", "-w", save("user.c", source), "-llapack", "-o", "user.wasm"], { env })).code).toBe(
        0,
      );
      expect((await run("user.wasm", 1)).stdout).toBe("4\nDGEMM 8\n");
    },
  );
});
