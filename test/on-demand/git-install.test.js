import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { test } from "vitest";
import { checkInstalled, copyOfCheckout, npm } from "../job/installed.js";
import { folderWith } from "../job/support.js";

test("installed from a git URL, the package builds itself and runs a program", async () => {
  const repository = copyOfCheckout();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args], { cwd: repository });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Copy the checkout");
  for (const flags of [[], ["--omit=optional"]]) {
    const project = folderWith({ "package.json": "{}" });
    await npm(project, "install", ...flags, `git+${pathToFileURL(repository)}`);
    await checkInstalled(project);
  }
}, 900_000);
