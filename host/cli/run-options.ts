import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { fileURLToPath } from "node:url";
import { Placement } from "../../transport/memory/placement.js";
import type { JobPlan } from "../job/messages.js";
import { HEAP_FLAG, HEAP_VARIABLE } from "../base/heap-setting.js";
import { DEFAULT_HEAP, MOST_IMAGES, parseSize, parseTransport } from "../job/options.js";
import { usableCores } from "../node/cores.js";
import { defaultHeap } from "../node/default-heap.js";
import { kindOf, locateProgram } from "../node/program.js";
import { DEFAULT_NETWORK, profileFolder, type NetworkSettings, type NodeSpec, type Terminal } from "../node/spec.js";
import { describeFlags, parseDuration, parseInteger, UsageError, type FlagValues } from "./command.js";
import { symmetricSize } from "./symmetric-size.js";

const JOB_FLAGS = {
  images: { short: "n", value: "N", help: "images in all; also -np (default: the number of cores)" },
  procs: { value: "P", help: "processes on this host, which share the images out (default: 1)" },
  transport: { value: "KIND", env: "COARRAY_TRANSPORT", help: "within a host: auto (default), shared or websocket" },
  tabs: { value: "T", help: "browser tabs that get a share of the images too; prints a link for them" },
  port: { value: "PORT", help: "the port of that link (default: any free one)" },
  heap: {
    value: "SIZE",
    env: HEAP_VARIABLE,
    help: "each image's heap, in bytes or with K, M or G (default: a share of 2G, at least 256M; 3G for C and Fortran)",
  },
  tag: { help: "start each line of output with its image" },
  timeout: { value: "TIME", help: "end the job after TIME, and say where each image waits" },
  grace: { value: "TIME", help: "after SIGTERM go on for TIME, while stopRequested() is true" },
  check: { help: "look for data races, and fail if there are any" },
  trace: { value: "FILE", help: "write a trace of transfers and waits, which Perfetto opens" },
  stats: { help: "print each image's time in communication and in waiting" },
  "cpu-prof": { help: "write image-N.cpuprofile for each image" },
  "cpu-prof-dir": { value: "FOLDER", help: "the same, into FOLDER" },
  inspect: { value: "IMAGE", help: "make IMAGE wait for a debugger" },
  "inspect-port": { value: "PORT", help: "where it waits (default: 9229)" },
} as const;

const CLUSTER_FLAGS = {
  rank: { value: "R", env: "COARRAY_RANK", help: "this process's number, from 0" },
  size: { value: "P", env: "COARRAY_SIZE", help: "processes in the job" },
  address: { value: "HOST:PORT", env: "COARRAY_ADDRESS", help: "where rank 0 listens" },
  "token-file": { value: "FILE", env: "COARRAY_TOKEN_FILE", help: "holds the job's secret; or set COARRAY_TOKEN" },
  "rendezvous-dir": { value: "FOLDER", env: "COARRAY_RENDEZVOUS_DIR", help: "a folder that all hosts share" },
  listen: { value: "INTERFACE", env: "COARRAY_LISTEN", help: "an interface or an address to listen on" },
  "join-timeout": { value: "TIME", env: "COARRAY_JOIN_TIMEOUT", help: "for all processes to join (default: 60)" },
  "peer-timeout": { value: "TIME", env: "COARRAY_PEER_TIMEOUT", help: "for a silent process (default: 10)" },
  "tls-cert": { value: "FILE", env: "COARRAY_TLS_CERT", help: "speak wss://, with this certificate" },
  "tls-key": { value: "FILE", env: "COARRAY_TLS_KEY", help: "its private key" },
  "tls-ca": { value: "FILE", env: "COARRAY_TLS_CA", help: "what to trust (default: the certificate itself)" },
  "tls-name": { value: "NAME", env: "COARRAY_TLS_NAME", help: "the name in it (default: each peer's address)" },
} as const;

export const FLAGS = { ...JOB_FLAGS, ...CLUSTER_FLAGS };
export type Values = FlagValues<typeof FLAGS>;

export const HELP = `Usage: coarray run [OPTIONS] PROGRAM [ARGS...]

Runs PROGRAM on every image. All that follows it is its own. A TIME is in seconds, or ends in ms, s, m or h.

${describeFlags(JOB_FLAGS)}

Under mpiexec and srun, each process finds its own place in the job, and -n defaults to one image for each.
For other launchers, and for the network:

${describeFlags(CLUSTER_FLAGS)}`;

const LEAST_SILENCE_MS = 100;

/** `launched` is the number of processes, if a launcher has started them. */
export function planOf(values: Values, [program, ...args]: string[], launched?: number): JobPlan<NodeSpec> {
  if (program === undefined) throw new UsageError("run needs a program");
  const asked = parseInteger("--procs", values.procs, 1, MOST_IMAGES);
  if (launched !== undefined && asked !== undefined && asked !== launched) {
    throw new UsageError(`--procs ${asked} does not agree with the ${launched} processes that were launched`);
  }
  const processes = (launched ?? asked ?? 1) + tabsOf(values);
  const images = parseInteger("-n", values.images, 1, MOST_IMAGES) ?? Math.max(launched ?? usableCores(), processes);
  if (processes > images) throw new UsageError(`${processes} processes are too many for ${images} image(s)`);
  const compiled = kindOf(fileURLToPath(locateProgram(program))) === ".wasm";
  const image = parseInteger("--inspect", values.inspect, 0, images - 1);
  const port = parseInteger("--inspect-port", values["inspect-port"], 0, 65535) ?? 9229;
  // A tab may have no room for a large heap.
  const ownHeap = values.tabs === undefined ? defaultHeap(locateProgram(program), images) : DEFAULT_HEAP;
  const heapSetting =
    values.heap !== undefined && values.heap === process.env[HEAP_VARIABLE] ? HEAP_VARIABLE : HEAP_FLAG;
  const spec: NodeSpec = {
    args,
    heap: parseSize(heapSetting, values.heap ?? (compiled ? symmetricSize() : undefined) ?? ownHeap),
    heapSetting,
    results: false,
    observe: { check: values.check, trace: values.trace !== undefined || values.stats },
    transport: parseTransport("--transport", values.transport ?? "auto"),
    grace: parseDuration("--grace", values.grace),
    input: true,
    terminals: { stdout: terminalOf(process.stdout), stderr: terminalOf(process.stderr) },
    inspect: image === undefined ? undefined : { image, port },
    program: locateProgram(program),
    profiles:
      values["cpu-prof"] || values["cpu-prof-dir"]
        ? profileFolder("--cpu-prof-dir", values["cpu-prof-dir"] ?? ".")
        : undefined,
  };
  return { spec, starts: Placement.even(images, processes).starts };
}

export function tabsOf({ tabs, port }: Values): number {
  if (tabs === undefined && port !== undefined) throw new UsageError("--port needs --tabs");
  return parseInteger("--tabs", tabs, 1, MOST_IMAGES) ?? 0;
}

export function networkOf(values: Values): NetworkSettings {
  const { "peer-timeout": silence, "join-timeout": patience, listen } = values;
  // Tabs are opened by hand, so by default there is no limit.
  const usualPatience = values.tabs === undefined ? DEFAULT_NETWORK.patience : Infinity;
  return {
    silence: parseDuration("--peer-timeout", silence, LEAST_SILENCE_MS) ?? DEFAULT_NETWORK.silence,
    patience: parseDuration("--join-timeout", patience) ?? usualPatience,
    listen: listen === undefined ? undefined : addressOfInterface(listen),
    tls: tlsOf(values),
  };
}

export function readFlagFile(flag: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new UsageError(`cannot read the file of ${flag}: ${(error as Error).message}`);
  }
}

function tlsOf(values: Values): NetworkSettings["tls"] {
  const { "tls-cert": cert, "tls-key": key, "tls-ca": ca, "tls-name": servername } = values;
  if ((cert ?? key ?? ca ?? servername) === undefined) return undefined;
  if (cert === undefined || key === undefined) throw new UsageError("wss:// needs both --tls-cert and --tls-key");
  return {
    cert: readFlagFile("--tls-cert", cert),
    key: readFlagFile("--tls-key", key),
    ca: readFlagFile("--tls-ca", ca ?? cert),
    servername,
  };
}

function addressOfInterface(name: string): string {
  const interfaces = networkInterfaces();
  const isOwn = Object.values(interfaces).some((entries) => entries!.some(({ address }) => address === name));
  if (isOwn || /^(0\.0\.0\.0|::|127(\.\d+){3})$/.test(name)) return name;
  const entries = Object.hasOwn(interfaces, name) ? interfaces[name]! : [];
  const entry = entries.find(({ family }) => family === "IPv4") ?? entries.find(({ scopeid }) => !scopeid);
  if (entry !== undefined) return entry.address;
  const known = Object.keys(interfaces).join(", ");
  throw new UsageError(`--listen ${name}: this host has no such interface or address; it has ${known}`);
}

function terminalOf(stream: NodeJS.WriteStream): Terminal | undefined {
  return stream.isTTY ? { columns: stream.columns, rows: stream.rows, colorDepth: stream.getColorDepth() } : undefined;
}
