import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkInstalled, copyOfCheckout, npm, npx } from "./installed.js";
import { cli, folderWith, ROOT } from "./support.js";

/** A project that has installed the packed checkout. */
async function install(...flags) {
  // Packing runs `prepare`, which must not rebuild the dist/ that other tests are using.
  const copy = copyOfCheckout(["dist"]);
  const manifest = JSON.parse(readFileSync(join(copy, "package.json"), "utf8"));
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  const project = folderWith({ "package.json": "{}" });
  const [{ filename }] = JSON.parse(await npm(copy, "pack", "--json", "--pack-destination", project));
  await npm(project, "install", ...flags, `./${filename}`);
  return project;
}

const runMain = (cwd, ...flags) => npx(cwd, "run", "-n", 2, "--procs", 2, ...flags, "main.ts");

test("installed from `npm pack`, the package runs a program, shares memory, and has its types", async () => {
  const project = await install();
  await checkInstalled(project);
  expect((await runMain(project, "--stats")).stderr).toContain("transport: shared memory\n");

  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  const check = (cwd, ...flags) => execFileSync(process.execPath, [tsc, ...flags], { cwd, stdio: "inherit" });
  // As it stands: a CommonJS package without Node's types.
  check(project);
  // With the stricter settings of `tsc --init`, which make a .ts file CommonJS.
  const own = join(project, "own");
  mkdirSync(own);
  writeFileSync(join(own, "package.json"), '{"type":"commonjs"}');
  execFileSync(process.execPath, [tsc, "--init"], { cwd: own });
  expect((await cli(["init"], { cwd: own }).done).stdout).toContain("run -n 4 main.mts\n");
  check(own, "--noEmit");
  // An ES package with Node's types.
  const typeRoots = join(ROOT, "node_modules/@types");
  expect((await cli(["init", "fresh"], { cwd: project }).done).code).toBe(0);
  check(join(project, "fresh"), "--typeRoots", typeRoots, "--module", "NodeNext", "--moduleResolution", "NodeNext");
  // The package's own declarations, without the DOM's types: with Node's, and with none.
  writeFileSync(join(project, "bare.mts"), 'export * from "coarray"; export * as page from "coarray/browser";');
  check(project, "--ignoreConfig", "--noEmit", "--module", "NodeNext", "--lib", "ES2022", "bare.mts");
  check(join(project, "fresh"), "--lib", "ES2022", "--typeRoots", typeRoots);
  const declared = readFileSync(join(project, "node_modules/coarray/dist/types/api.d.ts"), "utf8");
  expect(declared).not.toMatch(/^ *private (?!constructor)|\b(Placement|ImageSide|WebAssembly\.)/m);

  // The Vite recipe, with the settings of Vite's template.
  const recipe = /### Vite\n\n```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/guide/browser.md"), "utf8"))[1];
  writeFileSync(join(project, "page.ts"), `${recipe}await job.read("u");`);
  const vite = ["--lib", "ES2022,DOM", "--types", join(ROOT, "node_modules/vite/client"), "--skipLibCheck"];
  check(
    project,
    "--ignoreConfig",
    "--noEmit",
    "--module",
    "ESNext",
    "--moduleResolution",
    "Bundler",
    ...vite,
    "page.ts",
  );

  // A project that `init` has begun can get the package too.
  await npm(join(project, "fresh"), "install", "--omit=dev");
  expect((await runMain(join(project, "fresh"))).stdout).toContain("the numbers add up to 1\n");
}, 300_000);

test("installed without optional packages, it runs the same over WebSockets, and says why", async () => {
  const project = await install("--omit=optional");
  expect(existsSync(join(project, "node_modules/koffi"))).toBe(false);
  await checkInstalled(project);
  expect((await runMain(project, "--stats")).stderr).toMatch(/transport: WebSockets, since .* optional package koffi/);
  expect(await npx(project, "build", "main.ts")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("\n  npm install --save-dev assemblyscript\n"),
  });
  expect(await runMain(project, "--transport", "shared")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/must be shared memory, but .* optional package koffi/),
  });
}, 300_000);
