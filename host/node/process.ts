import { availableParallelism } from "node:os";
import { compileKernels } from "../../transport/memory/kernels.js";
import { Placement } from "../../transport/memory/placement.js";
import { createProcessMemory } from "../../transport/shm/process-memory.js";
import type { ControlChannel } from "../job/control-channel.js";
import { runMember, type Departure } from "../job/member.js";
import type { Binding, FromMember, ToMember } from "../job/messages.js";
import { spinTime } from "../job/options.js";
import type { Station } from "./station.js";
import { prepareProgram, type Program } from "./program.js";
import type { Plan } from "./spec.js";
import { startThread } from "./threads.js";
import { releaseTransformer } from "./transform.js";

/** Runs this process's images until the job lets it go. `station` is there in a job of several processes. */
export async function runProcess(
  channel: ControlChannel<ToMember, FromMember>,
  { spec, starts }: Plan,
  rank: number,
  station?: Station,
  binding?: Binding,
): Promise<Departure> {
  const placement = new Placement(starts);
  let program: Program;
  try {
    return await runMember(channel, placement, rank, {
      address: station?.url ?? "",
      binding,
      async reserve() {
        program = await prepareProgram(spec, placement.images);
        return createProcessMemory(placement, rank, spec.heap, compileKernels(), program.guest, spec.observe?.check);
      },
      prepare(agent, addresses, onLost, crowd) {
        const spin = spinTime(crowd, placement.processes, availableParallelism());
        const wire = station?.connect(agent, addresses, onLost);
        return (start, ...events) => startThread({ ...start, spec, spin, wire, shared: program.shared }, ...events);
      },
    });
  } finally {
    releaseTransformer();
  }
}
