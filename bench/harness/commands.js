// Builds the programs, and gives the command line that runs each: its arguments are still to be added.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const output = join(root, "build", "bench");
const cli = join(root, "dist", "cli.js");
const source = (path) => join(root, "bench", path);
const fortranSources = (name) => [source("fortran/timing.f90"), source(`fortran/${name}.f90`)];
const env = { ...process.env, OMPI_ALLOW_RUN_AS_ROOT: "1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1" };

const PACKAGES = {
  "mpirun.openmpi": "openmpi-bin",
  "mpicc.openmpi": "openmpi-bin libopenmpi-dev",
  oshcc: "openmpi-bin libopenmpi-dev",
  oshrun: "openmpi-bin",
  "caf.openmpi": "libcoarrays-openmpi-dev libcaf-openmpi-3 gfortran",
};
const mca = (settings) => Object.entries(settings).flatMap((setting) => ["--mca", ...setting]);

export class MissingTool extends Error {}

export class Commands {
  #built = new Set();

  constructor(options) {
    this.options = options;
    mkdirSync(output, { recursive: true });
  }

  /** Runs a command to its end, and returns its standard output. */
  execute([program, ...args]) {
    const line = [program, ...args].join(" ");
    if (this.options.verbose) console.error(line);
    const result = spawnSync(program, args, { cwd: output, env, encoding: "utf8", timeout: 300_000 });
    if (result.error?.code === "ENOENT" && PACKAGES[program]) {
      throw new MissingTool(`${program} is missing; on Debian: apt-get install ${PACKAGES[program]}`);
    }
    if (result.error || result.status !== 0) {
      const cause = result.error?.message ?? `ended with ${result.status ?? result.signal}`;
      throw new Error(`${line}: ${cause}\n${result.stderr ?? ""}`.trimEnd());
    }
    return result.stdout;
  }

  coarray(program, { images = 2, processes = 1, transport, heap, flags = [] } = {}) {
    const placement = ["-n", images, "--procs", processes, ...(heap ? ["--heap", heap] : [])].map(String);
    const settings = transport ? ["env", `COARRAY_TRANSPORT=${transport}`] : [];
    return [...settings, this.options.node, cli, "run", ...placement, ...flags, program];
  }

  typescript(name, placement) {
    return this.coarray(source(`typescript/${name}.ts`), placement);
  }

  guest(name, placement) {
    const compile = [this.options.node, cli, "cc", source(`c/${name}.c`)];
    return this.coarray(this.#build(`${name}.wasm`, compile), placement);
  }

  mpi(name, placement, libraries = []) {
    const compile = ["mpicc.openmpi", ...this.options.peerFlags, source(`c/${name}.c`), ...libraries];
    return this.#mpirun(this.#build(name, compile), placement);
  }

  fortran(name, placement) {
    const compile = ["caf.openmpi", ...this.options.peerFlags, ...fortranSources(name)];
    return this.#mpirun(this.#build(`${name}-caf`, compile), placement);
  }

  shmem(name) {
    const program = this.#build(name, ["oshcc", ...this.options.peerFlags, source(`c/${name}.c`)]);
    return [
      "oshrun",
      "-np",
      "2",
      "--host",
      "localhost:2",
      ...mca({ oob_tcp_if_include: "lo", memory: "^patcher" }),
      program,
    ];
  }

  /** With that compiler's own coarray library. docs/internals/benchmarks.md says how to get the two. */
  gfortran16(name) {
    const { GFORTRAN16: compiler, CAF_SHMEM: library = "-lcaf_shmem" } = process.env;
    if (!compiler) throw new MissingTool("set GFORTRAN16 to that compiler; see docs/internals/benchmarks.md");
    const flags = ["-fcoarray=lib", ...this.options.peerFlags];
    const program = this.#build(`${name}-16`, [compiler, ...flags, ...fortranSources(name), library]);
    return ["env", "GFORTRAN_NUM_IMAGES=2", program];
  }

  fc(args) {
    return [this.options.node, cli, "fc", ...args];
  }

  fortranGuest(name, placement) {
    return this.coarray(this.#build(`${name}-fc.wasm`, this.fc(fortranSources(name))), placement);
  }

  #mpirun(program, { images = 2, transport } = {}) {
    const modules = transport === "websocket" ? { btl: "self,tcp", osc: "pt2pt" } : { btl: "self,vader" };
    if (images === 1) modules.osc = "sm,pt2pt"; // The default cannot create a window in a job of one rank.
    // Open MPI does the same when it knows that it has too few cores.
    if (images > availableParallelism())
      Object.assign(modules, { mpi_yield_when_idle: "1", hwloc_base_binding_policy: "none" });
    const settings = mca({ oob_tcp_if_include: "lo", btl_tcp_if_include: "lo", pml: "ob1", ...modules });
    return ["mpirun.openmpi", "-np", String(images), "--host", `localhost:${images}`, ...settings, program];
  }

  #build(name, compile) {
    const path = join(output, name);
    if (!this.#built.has(name)) this.execute([...compile, "-o", path]);
    this.#built.add(name);
    return path;
  }
}
