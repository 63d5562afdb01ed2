// Getting sources: from the distribution, or else from their makers. Only `coarray setup` comes here.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execute, filesIn, makeFolders } from "./cache.js";
import { ask } from "./tools.js";

/** Between them, these have GCC 13 and 14 as Debian 13 has them, and the latest releases of both. */
const NEWER_DEBIAN = ["trixie", "sid"];

const LAPACK = {
  url: "https://github.com/Reference-LAPACK/lapack/archive/refs/tags/v3.11.0.tar.gz",
  sha256: "4b9ba79bfd4921ca820e83979db76ab3363155709444a787979e81c22285ffa9",
};
const GCC_RELEASES = "https://gcc.gnu.org/pub/gcc/releases";

type Apt = (program: string, ...args: string[]) => Promise<string>;

/** Apt on the system's mirror, with lists of its own in `work`, so that it needs no root. It checks what it fetches. */
async function privateApt(work: string, type: "deb" | "deb-src", moreReleases: string[] = []): Promise<Apt> {
  const system = existsSync("/etc/os-release") ? readFileSync("/etc/os-release", "utf8") : "";
  const [id, release] = ["ID", "VERSION_CODENAME"].map((key) => new RegExp(`^${key}="?(\\w+)`, "m").exec(system)?.[1]);
  const targets = ask(
    "apt-get",
    "indextargets",
    "--no-release-info",
    "--format",
    "$(RELEASE) $(COMPONENT) $(REPO_URI)",
  );
  const mirror = new RegExp(`^${release} main (\\S+/${id}/?)$`, "m").exec(targets)?.[1];
  if (mirror === undefined) throw new Error("this system has no mirror of Debian or Ubuntu");
  const [releases, parts] = id === "debian" ? [[release, ...moreReleases], "main"] : [[release], "main universe"];
  const key = `[signed-by=/usr/share/keyrings/${id}-archive-keyring.gpg]`;
  const lines = [...new Set(releases)].map((name) => `${type} ${key} ${mirror} ${name} ${parts}\n`);
  writeFileSync(join(work, "sources.list"), lines.join(""));
  const [lists, cache, empty] = makeFolders(work, "lists", "cache", "empty");
  const options = [
    `Dir::Etc::sourcelist=${join(work, "sources.list")}`,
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
  const response = await fetch(url).catch(({ message, cause }: Error) => {
    throw new Error(`cannot fetch ${url}: ${(cause as Error | undefined)?.message ?? message}`);
  });
  if (!response.ok) throw new Error(`cannot fetch ${url}: ${response.status} ${response.statusText}`);
  return Buffer.from(await response.arrayBuffer());
}

async function fetchChecked(work: string, url: string, algorithm: string, sum: string | undefined): Promise<string> {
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
  async function fromDistribution(): Promise<string> {
    const apt = await privateApt(work, "deb", NEWER_DEBIAN);
    const offers = (await apt("apt-cache", "madison", `${name}-source`))
      .split("\n")
      .map((line) => line.split("|")[1]?.trim());
    const offer = offers.find((offered) => offered?.startsWith(`${version}-`));
    if (offer === undefined) throw new Error(`the distribution has no ${name}-source of version ${version}`);
    await apt("apt-get", "download", `${name}-source=${offer}`);
    await execute(work, "dpkg-deb", ["--extract", filesIn(work).find((file) => file.endsWith(".deb"))!, "package"]);
    return filesIn(join(work, "package/usr/src", name)).find((file) => /\/gcc-[^/]*\.tar\.\w+$/.test(file))!;
  }
  async function fromMakers(): Promise<string> {
    const [folder, file] = [`${mirror || GCC_RELEASES}/gcc-${version}`, `gcc-${version}.tar.xz`];
    const sums = String(await fetchBytes(`${folder}/sha512.sum`)).split("\n");
    return fetchChecked(
      work,
      `${folder}/${file}`,
      "sha512",
      sums.find((line) => line.endsWith(` ${file}`))?.split(" ")[0],
    );
  }
  const mirror = process.env.COARRAY_GCC_MIRROR;
  return firstOf(`the source of GCC ${version}`, "COARRAY_GCC_SOURCE", [
    ...(mirror ? [] : [fromDistribution]),
    fromMakers,
  ]);
}

export function downloadLapack(work: string): Promise<string> {
  async function fromDistribution(): Promise<string> {
    const apt = await privateApt(work, "deb-src");
    await apt("apt-get", "source", "--download-only", "lapack");
    return filesIn(work).find((file) => /\.orig\.tar\.\w+$/.test(file))!;
  }
  const fromMakers = () => fetchChecked(work, LAPACK.url, "sha256", LAPACK.sha256);
  return firstOf("the source of LAPACK", "COARRAY_LAPACK_SOURCE", [fromDistribution, fromMakers]);
}
