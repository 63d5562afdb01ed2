// Getting sources: from the distribution, or else from their makers. Only `coarray setup` comes here.

import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execute, filesIn, makeFolders } from "./cache.js";
import { ask } from "./tools.js";

/** After the system's own release, these may have a gfortran's source: conda-forge's is newer than Debian's. */
const OTHER_SUITES: Record<string, (release: string) => string[]> = {
  debian: () => ["trixie", "testing", "sid"],
  ubuntu: (release) => [`${release}-updates`],
};

/**
 * A later release whose source will do for one that Debian no longer has. The front end's structures, which the plugin
 * shares with gfortran, must be the same in both: gcc/fortran/ChangeLog shows each change to their headers.
 */
const STAND_INS: Record<string, string> = { "13.4.0": "13.5.0" };

const LAPACK = {
  url: "https://github.com/Reference-LAPACK/lapack/archive/refs/tags/v3.11.0.tar.gz",
  sha256: "4b9ba79bfd4921ca820e83979db76ab3363155709444a787979e81c22285ffa9",
};
const GCC_RELEASES = "https://gcc.gnu.org/pub/gcc/releases";

type Apt = (program: string, ...args: string[]) => Promise<string>;

/** The lines of a sources.list for the system's mirror, less their type: its own release first, and then the others. */
function suitesOfMirror(): string[] {
  const system = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  const valueOf = (key: string): string => new RegExp(`^${key}="?(\\w+)`, "m").exec(system)?.[1] ?? "";
  const [id, release] = [valueOf("ID"), valueOf("VERSION_CODENAME")];
  const format = ["--format", "$(RELEASE) $(COMPONENT) $(REPO_URI)"];
  const targets = ask("apt-get", "indextargets", "--no-release-info", ...format);
  const mirror = new RegExp(`^${release} main (\\S+/${id}/?)$`, "m").exec(targets)?.[1];
  if (mirror === undefined || !(id in OTHER_SUITES)) return [];
  const key = `[signed-by=/usr/share/keyrings/${id}-archive-keyring.gpg]`;
  const parts = id === "debian" ? "main" : "main universe";
  return [...new Set([release, ...OTHER_SUITES[id](release)])].map((suite) => `${key} ${mirror} ${suite} ${parts}`);
}

/** Apt on one source, with lists of its own in `work`, so that it needs no root. It checks what it fetches. */
async function privateApt(work: string, source: string): Promise<Apt> {
  const state = mkdtempSync(join(work, "apt-"));
  writeFileSync(join(state, "sources.list"), `${source}\n`);
  const [lists, cache, empty] = makeFolders(state, "lists", "cache", "empty");
  const options = [
    `Dir::Etc::sourcelist=${join(state, "sources.list")}`,
    `Dir::Etc::sourceparts=${empty}`,
    `Dir::State::lists=${lists}`,
    `Dir::Cache=${cache}`,
    "Acquire::Languages=none",
  ].flatMap((option) => ["-o", option]);
  const apt: Apt = (program, ...args) => execute(work, program, [...options, ...args]);
  await apt("apt-get", "update");
  return apt;
}

async function fetchBytes(url: string): Promise<Buffer> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
    return Buffer.from(await response.arrayBuffer());
  } catch (error) {
    const { message, cause } = error as Error;
    throw new Error(`cannot fetch ${url}: ${(cause as Error | undefined)?.message ?? message}`, { cause: error });
  }
}

async function fetchChecked(work: string, url: string, algorithm: string, sum: string): Promise<string> {
  const bytes = await fetchBytes(url);
  if (createHash(algorithm).update(bytes).digest("hex") !== sum) throw new Error(`${url} has the wrong checksum`);
  writeFileSync(join(work, basename(url)), bytes);
  return join(work, basename(url));
}

/** `variable` is the one that names a copy of the user's own. */
async function firstOf(what: string, variable: string, ways: (() => Promise<string>)[]): Promise<string> {
  console.error(`coarray setup: fetching ${what}`);
  const problems: string[] = [];
  for (const way of ways) {
    try {
      return await way();
    } catch (error) {
      problems.push(`  ${(error as Error).message}\n`);
    }
  }
  throw new Error(
    `cannot get ${what}:\n${problems.join("")}Name a copy of it, an archive or a folder, in ${variable}.`,
  );
}

/** Each of these two returns the path of an archive in `work`. */
export function downloadGcc(work: string, version: string): Promise<string> {
  const name = `gcc-${parseInt(version)}`;
  async function fromDistribution(suite: string): Promise<string> {
    const apt = await privateApt(work, `deb ${suite}`);
    const offers = (await apt("apt-cache", "madison", `${name}-source`))
      .split("\n")
      .map((line) => line.split("|")[1]?.trim());
    const offer = [version, STAND_INS[version]]
      .map((release) => offers.find((offered) => offered?.startsWith(`${release}-`)))
      .find(Boolean);
    if (offer === undefined) throw new Error(`${suite.split(" ")[2]} has no ${name}-source of version ${version}`);
    await apt("apt-get", "download", `${name}-source=${offer}`);
    await execute(work, "dpkg-deb", ["--extract", filesIn(work).find((file) => file.endsWith(".deb"))!, "package"]);
    return filesIn(join(work, "package/usr/src", name)).find((file) => /\/gcc-[^/]*\.tar\.\w+$/.test(file))!;
  }
  async function fromMakers(): Promise<string> {
    const [folder, file] = [`${mirror || GCC_RELEASES}/gcc-${version}`, `gcc-${version}.tar.xz`];
    const sums = String(await fetchBytes(`${folder}/sha512.sum`)).split("\n");
    const sum = sums.find((line) => line.endsWith(` ${file}`))?.split(" ")[0];
    if (sum === undefined) throw new Error(`${folder}/sha512.sum has no checksum of ${file}`);
    return fetchChecked(work, `${folder}/${file}`, "sha512", sum);
  }
  const mirror = process.env.COARRAY_GCC_MIRROR;
  return firstOf(`the source of GCC ${version}`, "COARRAY_GCC_SOURCE", [
    ...(mirror ? [] : suitesOfMirror()).map((suite) => () => fromDistribution(suite)),
    fromMakers,
  ]);
}

export function downloadLapack(work: string): Promise<string> {
  async function fromDistribution(suite: string): Promise<string> {
    const apt = await privateApt(work, `deb-src ${suite}`);
    await apt("apt-get", "source", "--download-only", "lapack");
    return filesIn(work).find((file) => /\.orig\.tar\.\w+$/.test(file))!;
  }
  const fromMakers = () => fetchChecked(work, LAPACK.url, "sha256", LAPACK.sha256);
  const ways = suitesOfMirror().map((suite) => () => fromDistribution(suite));
  return firstOf("the source of LAPACK", "COARRAY_LAPACK_SOURCE", [...ways.slice(0, 1), fromMakers]);
}
