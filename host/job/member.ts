import type { Placement } from "../../transport/memory/placement.js";
import type { ProcessMemory } from "../../transport/shm/process-memory.js";
import type { Address } from "../../transport/net/progress/network.js";
import { Agent, type StartWorker } from "./agent.js";
import type { ControlChannel } from "./control-channel.js";
import type { Binding, FromMember, ToMember } from "./messages.js";

/** What a process needs from its platform to take part in a job. */
export interface MemberPlatform {
  /** Where other processes reach this one; "" in a job of one. */
  readonly address: Address;
  readonly binding?: Binding;
  /** Calls `createShare`. A RangeError means that memory could not be had. */
  reserve(): ProcessMemory | Promise<ProcessMemory>;
  /** Sets `agent.progress` if the job has other processes, and says how to start a worker. */
  prepare(
    agent: Agent,
    addresses: readonly Address[],
    onLost: (process: number, cause: string) => void,
    crowd: number,
  ): StartWorker;
}

/** `reason` is there if the process did not simply end with its job. */
export interface Departure {
  readonly exitCode: number;
  readonly reason?: string;
}

/** Runs one process of a job, from its hello until it is sent home or loses the coordinator. */
export async function runMember(
  channel: ControlChannel<ToMember, FromMember>,
  placement: Placement,
  process: number,
  platform: MemberPlatform,
): Promise<Departure> {
  let agent: Agent | undefined;
  const onLost = (peer: number, cause: string): void => channel.send({ kind: "unreachable", process: peer, cause });
  const departure = new Promise<Departure>((resolve) =>
    channel.start(
      (message) => {
        if (message.kind === "leave") resolve(message);
        else if (message.kind === "start")
          agent?.start(platform.prepare(agent, message.addresses, onLost, message.crowd));
        else agent?.receive(message);
      },
      (reason) => resolve({ exitCode: 1, reason: `process ${process} lost its connection to the job: ${reason}` }),
    ),
  );
  const { address, binding } = platform;
  const hello = { kind: "hello", process, starts: placement.starts, address, binding } as const;
  try {
    agent = new Agent(await platform.reserve(), (message) => channel.send(message));
    channel.send(hello);
  } catch (error) {
    const code = error instanceof RangeError ? "OUT_OF_MEMORY" : "INVALID_ARGUMENT";
    channel.send({ ...hello, refusal: { code, message: (error as Error).message } });
  }
  await departure;
  channel.close();
  await agent?.stop();
  return departure;
}
