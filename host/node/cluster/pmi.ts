// A client of the PMI-1 wire protocol, which MPICH's Hydra and `srun --mpi=pmi2` serve.

import { connect, Socket } from "node:net";
import { createInterface } from "node:readline";

type PmiFields = Record<string, string | undefined>;

export class Pmi {
  private readonly lines: AsyncIterator<string>;
  private store = "";
  private failure = "closed the connection";

  private constructor(private readonly socket: Socket) {
    const reader = createInterface({ input: socket });
    reader.on("error", (error: Error) => void (this.failure = `cannot be reached: ${error.message}`));
    this.lines = reader[Symbol.asyncIterator]();
  }

  /** On the socket that the launcher has left open, as PMI_FD. */
  static overDescriptor(fd: number): Pmi {
    return new Pmi(new Socket({ fd, readable: true, writable: true }));
  }

  /** At PMI_PORT, where the launcher also says which process this is. */
  static async atPort(address: string, id: string): Promise<{ pmi: Pmi; rank: number; size: number }> {
    const colon = address.lastIndexOf(":");
    const pmi = new Pmi(connect(Number(address.slice(colon + 1)), address.slice(0, colon)));
    await pmi.ask(`cmd=initack pmiid=${id}`, "initack");
    const { rank, size } = { ...(await pmi.reply("set")), ...(await pmi.reply("set")), ...(await pmi.reply("set")) };
    return { pmi, rank: Number(rank), size: Number(size) };
  }

  async init(): Promise<void> {
    await this.ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
    this.store = (await this.ask("cmd=get_my_kvsname", "my_kvsname")).kvsname ?? "";
  }

  /** `value` has no space or "=". The others can get it after the next barrier. */
  async put(key: string, value: string): Promise<void> {
    await this.ask(`cmd=put kvsname=${this.store} key=${key} value=${value}`, "put_result");
  }

  async get(key: string): Promise<string> {
    return (await this.ask(`cmd=get kvsname=${this.store} key=${key}`, "get_result")).value ?? "";
  }

  async barrier(): Promise<void> {
    await this.ask("cmd=barrier_in", "barrier_out");
  }

  async finalize(): Promise<void> {
    await this.ask("cmd=finalize", "finalize_ack");
    this.socket.destroy();
  }

  private ask(line: string, expected: string): Promise<PmiFields> {
    this.socket.write(`${line}\n`);
    return this.reply(expected);
  }

  private async reply(expected: string): Promise<PmiFields> {
    const { done, value } = await this.lines.next().catch(() => ({ done: true, value: "" }));
    if (done) throw new Error(`the launcher's PMI server ${this.failure}`);
    const words = (value as string).trim().split(/ +/);
    const fields: PmiFields = Object.fromEntries(words.map((word) => word.split("=", 2)));
    if (fields.cmd === expected && (fields.rc ?? "0") === "0") return fields;
    throw new Error(`the launcher's PMI server answered "${value}", where ${expected} was due`);
  }
}
