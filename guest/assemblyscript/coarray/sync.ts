import * as abi from "./coarray_v1";
import { Coarray } from "./coarray";
import { Stat, statOf } from "./job";
import { Team } from "./team";

/** A word on each image of a team, which numbers the images. */
class Variable {
  constructor(
    private readonly word: Coarray<u32>,
    protected readonly team: Team,
  ) {}

  /** Collective. */
  free(stat: Stat | null = null): void {
    this.word.free(stat);
  }

  locate(call: string): usize {
    this.word.checkLive(call);
    return this.word.address;
  }
}

@final
export class CoEvent extends Variable {
  post(image: i32, stat: Stat | null = null): void {
    abi.event_post(this.team.worldImage(image), this.locate("post of"), statOf(stat));
  }

  /** Waits for `count` posts on this image, and consumes them. */
  wait(count: i32 = 1, stat: Stat | null = null): void {
    abi.event_wait(this.locate("wait for"), count, statOf(stat));
  }

  get count(): i32 {
    return abi.event_query(this.locate("count of"), 0);
  }
}

export function counterOf(notify: CoEvent | null): usize {
  return notify === null ? 0 : notify.locate("notify of");
}

/** One lock on each image. */
@final
export class CoLock extends Variable {
  acquire(image: i32, stat: Stat | null = null): void {
    abi.lock(this.team.worldImage(image), this.locate("acquire of"), statOf(stat));
  }

  tryAcquire(image: i32, stat: Stat | null = null): bool {
    return abi.try_lock(this.team.worldImage(image), this.locate("tryAcquire of"), statOf(stat)) != 0;
  }

  release(image: i32, stat: Stat | null = null): void {
    abi.unlock(this.team.worldImage(image), this.locate("release of"), statOf(stat));
  }
}
