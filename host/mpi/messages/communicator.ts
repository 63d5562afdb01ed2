import { begin, currentVerb } from "../../base/call.js";
import { Party } from "../../collectives/schedules.js";
import { ContextKind, contextOf } from "../../p2p/messages.js";
import { self } from "../../rma/image.js";
import { formTeam } from "../../teams/form.js";
import type { Group } from "../../teams/group.js";
import { world } from "../../teams/world.js";
import { AttributeKey, CommHandle, ErrorClass, Sentinel } from "../base/constants.js";
import { failWith } from "../base/error-classes.js";
import type { Images } from "../base/groups.js";
import { HandleKind, Handles, MpiObject, offerErrorOwner } from "../base/objects.js";

export const MAX_TAG = 2 ** 31 - 1;
/** A schedule's tag is its number on the communicator, above these bits of a hash of its call. */
const CALL_BITS = 12;

/** Who a rank's neighbours are. `details` is what the queries of its kind give. */
export interface Topology {
  readonly kind: number;
  readonly sources: readonly number[];
  readonly destinations: readonly number[];
}

export const communicators = new Handles<Communicator>(
  HandleKind.Communicator,
  "communicator",
  ErrorClass.ERR_COMM,
  CommHandle.COMM_NULL,
  "MPI_COMM_NULL",
);

/** The greatest error code that the program has added. */
export const errorCodes = { last: ErrorClass.ERR_LASTCODE as number };

export class Communicator extends MpiObject {
  readonly rank: number;
  readonly size: number;
  /** The images that the ranks of a message name: the remote group of an intercommunicator, and otherwise its own. */
  readonly peers: Images;
  /** All its images, in an order on which both groups of an intercommunicator agree. */
  readonly everyone: Images;
  /** Of its point-to-point messages. */
  context = 0;
  topology: Topology | null = null;
  hints: ReadonlyMap<string, string> = new Map();
  private id = 0;
  private formed: Group | null = null;
  private ranks: Map<number, number> | undefined;
  private schedules = 0;

  /** `id` is that of a team, on which all of `images` and `remote` have agreed. `origin` is the call that made it. */
  constructor(
    id: number,
    readonly images: Images,
    readonly remote: Images | null = null,
    private readonly origin = currentVerb().split(" ")[0],
  ) {
    super();
    this.rank = images.indexOf(self.image);
    this.size = images.length;
    this.peers = remote ?? images;
    this.everyone = remote === null ? images : images[0] < remote[0] ? [...images, ...remote] : [...remote, ...images];
    this.identify(id);
  }

  /** For its blocking collectives. It is formed at the first of them, since many communicators have none. */
  get team(): Group {
    return (this.formed ??= this.id === 0 ? world : formTeam(this.id, this.everyone, this.describe()));
  }

  /** MPI_Comm_idup learns the id after it has made the communicator. */
  identify(id: number): void {
    this.id = id;
    this.context = contextOf(ContextKind.Point, id);
  }

  /** The world image of one of its peers. `role` is as in "the destination". */
  imageOf(rank: number, role: string, errorClass = ErrorClass.ERR_RANK): number {
    const image: number | undefined = this.peers[rank];
    if (image !== undefined) return image;
    const group = this.remote === null ? this.describe() : `the remote group of ${this.describe()}`;
    return failWith(errorClass, `${role} is ${rank}, and the ranks of ${group} go from 0 to ${this.peers.length - 1}`);
  }

  /** The rank of a world image among its peers, or undefined. */
  rankOf(image: number): number {
    if (this.id === 0) return image;
    return (this.ranks ??= new Map(this.peers.map((peer, rank) => [peer, rank]))).get(image)!;
  }

  /** The tag for the next schedule. Calls with different hashes never take each other's messages. */
  nextTag(hash: number): number {
    return ((this.schedules++ << CALL_BITS) | (hash & (2 ** CALL_BITS - 1))) & MAX_TAG;
  }

  /** Some of its images, for the schedule with that tag. */
  party(tag: number, images: Images, kind = ContextKind.Schedule): Party {
    const index = images === this.images ? this.rank : images.indexOf(self.image);
    return new Party(contextOf(kind, this.id), tag, images, index);
  }

  checkIntra(): this {
    return this.remote === null ? this : failWith(ErrorClass.ERR_COMM, "this call cannot take an intercommunicator");
  }

  checkInter(): Images {
    return this.remote ?? failWith(ErrorClass.ERR_COMM, `${this.describe()} is not an intercommunicator`);
  }

  /** It waits for nobody: every rank has left its last blocking collective with all that it needs of the others. */
  release(): void {
    this.formed?.end();
  }

  override predefinedAttribute(key: number): { value: number } | undefined {
    const value = {
      [AttributeKey.TAG_UB]: MAX_TAG,
      [AttributeKey.IO]: Sentinel.ANY_SOURCE,
      [AttributeKey.HOST]: Sentinel.PROC_NULL,
      [AttributeKey.WTIME_IS_GLOBAL]: 0,
      [AttributeKey.APPNUM]: 0,
      [AttributeKey.LASTUSEDCODE]: errorCodes.last,
      [AttributeKey.UNIVERSE_SIZE]: self.images,
    }[key];
    return value === undefined ? undefined : { value };
  }

  protected describeUnnamed(): string {
    return `the communicator from ${this.origin}`;
  }
}

/** The communicator that the call under way is about: its handler takes the call's errors. */
export function communicatorOf(handle: number): Communicator {
  return offerErrorOwner(communicators.get(handle));
}

/** As `communicatorOf`, for a call that may wait. Reports then name the communicator too. */
export function collectiveOn(handle: number): Communicator {
  const communicator = communicatorOf(handle);
  begin(
    currentVerb(),
    communicator.handle === CommHandle.COMM_WORLD ? null : { describe: () => `on ${communicator.describe()}` },
  );
  return communicator;
}
