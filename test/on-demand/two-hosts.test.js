// The conformance cases on two hosts of two processes each: shared memory within a host, WebSockets between them.

import { afterAll, describe } from "vitest";
import { describeShared, PROGRAM } from "../conformance/node-suite.js";
import { CLI, startCommand } from "../support/cli.js";
import { needs } from "../support/tools.js";
import { addressOf, network } from "./namespaces.js";

const cleanUps = [];
afterAll(() => cleanUps.forEach((cleanUp) => cleanUp()));

function startOnTwoHosts({ images, processes, perHost }, args, onLine) {
  const { hosts } = network(2, (cleanUp) => cleanUps.push(cleanUp));
  const env = { ...process.env, COARRAY_TOKEN: "only for this test", COARRAY_TRANSPORT: "shared" };
  const ranks = Array.from({ length: processes }, (_, rank) => {
    const flags = ["-n", images, "--rank", rank, "--size", processes, "--address", `${addressOf(0)}:7077`];
    const { enter } = hosts[Math.floor(rank / perHost)];
    return startCommand(["ip", ...enter, process.execPath, CLI, "run", ...flags, PROGRAM, ...args], onLine, { env });
  });
  return { ...ranks[0], done: Promise.all(ranks.map(({ done }) => done)).then(([first]) => first) };
}

describe.runIf(needs("ip"))("two hosts", () => {
  describeShared({ images: 4, processes: 4, perHost: 2 }, () => true, startOnTwoHosts);
  describeShared({ images: 7, processes: 4, perHost: 2, subteams: true }, () => true, startOnTwoHosts);
});
