// How each image of a job stands, and what that makes of the job once none runs.

import { Status } from "../../transport/shm/control.js";
import { FROM_ZERO } from "../../transport/memory/image-names.js";
import { nameImages } from "../base/phrases.js";
import { jobError } from "../base/thrown.js";
import type { CallFailure } from "../serve/messages.js";
import type { OtherImages, Problem } from "./reports.js";

export type Ended = Status.Stopped | Status.Failed;

export class Roster {
  /** What reports call image 0. */
  naming = FROM_ZERO;
  /** By image: its default export, serialized. */
  readonly results: (Uint8Array | undefined)[];
  private readonly status: Status[];
  /** By failed image: why it failed. */
  private readonly causes = new Map<number, string>();
  /** The images of each process that was lost. */
  private readonly losses: (readonly number[])[] = [];
  /** By failed image: those whose program has been told of it. */
  private readonly witnesses = new Map<number, number[]>();

  constructor(images: number) {
    this.status = new Array<Status>(images).fill(Status.Running);
    this.results = this.status.map(() => undefined);
  }

  get anyRunning(): boolean {
    return this.status.includes(Status.Running);
  }

  get ended(): OtherImages {
    return { stopped: this.thatAre(Status.Stopped), failed: this.thatAre(Status.Failed) };
  }

  statusOf(image: number): Status {
    return this.status[image];
  }

  thatAre(status: Status): number[] {
    return [...this.status.keys()].filter((image) => this.status[image] === status);
  }

  stop(image: number, result: Uint8Array | undefined): void {
    this.status[image] = Status.Stopped;
    this.results[image] = result;
  }

  /** Gives those that had not failed before. `lost` says that they did not choose to. */
  fail(images: readonly number[], cause: string, lost: boolean): number[] {
    const fresh = images.filter((image) => this.status[image] !== Status.Failed);
    for (const image of fresh) {
      this.status[image] = Status.Failed;
      this.causes.set(image, cause);
    }
    if (lost && fresh.length > 0) this.losses.push(fresh);
    return fresh;
  }

  noticed(witness: number, failed: number): void {
    if (!this.witnesses.has(failed)) this.witnesses.set(failed, []);
    this.witnesses.get(failed)!.push(witness);
  }

  /** As in "images 2, 3 failed: process 1 was killed by SIGKILL". They have failed together. */
  describeFailure(images: readonly number[]): string | undefined {
    const cause = this.causes.get(images[0]);
    return cause && `${nameImages(images, this.naming)} failed: ${cause}`;
  }

  /** What a served call rejects with, now that `image` has ended. */
  callFailure(image: number): CallFailure {
    const cause = this.causes.get(image);
    const [code, how] = cause === undefined ? ["STOPPED_IMAGE", "stopped"] : ["FAILED_IMAGE", `failed: ${cause}`];
    return { image, thrown: jobError(code, `image ${image} has ${how} (${code})`) };
  }

  /** Why a job in which no image runs any more has failed, if it has. */
  verdict(): Problem | undefined {
    if (!this.status.includes(Status.Stopped)) {
      return { kind: "failure", image: [...this.causes.keys()].at(-1)!, text: "every image has failed (FAILED_IMAGE)" };
    }
    const isKnown = (image: number) => this.witnesses.get(image)?.some((by) => this.status[by] === Status.Stopped);
    const unnoticed = this.losses.filter((images) => !images.some(isKnown));
    if (unnoticed.length === 0) return undefined;
    const lines = unnoticed.map((images) => `\n  ${this.describeFailure(images)}`);
    const text = `part of the job was lost, and no surviving image noticed (FAILED_IMAGE)${lines.join("")}`;
    return { kind: "failure", image: unnoticed[0][0], text };
  }
}
