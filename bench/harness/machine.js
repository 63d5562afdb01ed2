import { availableParallelism, cpus, machine, totalmem, type } from "node:os";

/** The hardware and the versions that the figures come from. */
export function describeMachine(commands) {
  const { node, peerFlags, rounds, quick } = commands.options;
  const version = (...command) => {
    try {
      return commands.execute(command).match(/\d+\.\d+\.\d+/)[0];
    } catch {
      return undefined;
    }
  };
  const versions = Object.entries({
    Node: version(node, "--version"),
    "Open MPI": version("mpirun.openmpi", "--version"),
    // The wrapper of OpenCoarrays 2.10.1 calls itself 2.9.2.
    OpenCoarrays: version("dpkg-query", "-W", "libcaf-openmpi-3") ?? version("caf.openmpi", "--version"),
    GCC: version("mpicc.openmpi", "-dumpfullversion"),
  })
    .filter(([, number]) => number)
    .map((pair) => pair.join(" "));
  const memory = Math.round(totalmem() / 2 ** 30);
  return [
    `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${memory} GiB, ${type()} ${machine()}.`,
    `${versions.join(", ")}; peers built with ${peerFlags.join(" ")}.`,
    quick ? "A quick run: the figures mean little." : `Best of ${rounds} round${rounds > 1 ? "s" : ""}.`,
  ].join("\n");
}
