// How communicators are made, compared and freed.

import { currentVerb } from "../../base/call.js";
import { broadcastRounds, exchangeRounds, type Party, type Rounds } from "../../collectives/schedules.js";
import { Signature } from "../../collectives/signature.js";
import { ContextKind } from "../../p2p/messages.js";
import { self } from "../../rma/image.js";
import { newTeamId } from "../../teams/form.js";
import { world } from "../../teams/world.js";
import { copyAttributes, deleteAttributes } from "../base/attributes.js";
import { Choice, CommHandle, ErrorClass, Sentinel, TypeHandle } from "../base/constants.js";
import { checkCount, failWith } from "../base/error-classes.js";
import { compareGroups, giveGroup, groups, without, type Images } from "../base/groups.js";
import { hintsOf, infos } from "../base/info.js";
import { checkResult, pointers, writeInt } from "../base/memory.js";
import { offerErrorOwner, type Procedures } from "../base/objects.js";
import { ScheduleOperation } from "../collectives/plan.js";
import { datatypes } from "../datatypes/datatype.js";
import type { Temporaries } from "../datatypes/items.js";
import { collectiveOn, Communicator, communicatorOf, communicators } from "../messages/communicator.js";
import { complete, startRequest } from "../messages/requests.js";
import { setErrorHandler } from "./error-handlers.js";

const NEW_HANDLE = "the place for the new handle";
const IDUP = new Signature("MPI_Comm_idup");

export function predefineCommunicators(): void {
  const predefine = (handle: CommHandle, communicator: Communicator): void => {
    Object.assign(communicators.predefine(handle, communicator), { handle, name: `MPI_${CommHandle[handle]}` });
  };
  predefine(CommHandle.COMM_WORLD, new Communicator(world.id, world.images));
  predefine(CommHandle.COMM_SELF, new Communicator(newTeamId(), [self.image]));
}

/** Gives the program a handle for a new communicator, or MPI_COMM_NULL. It inherits the error handler of `parent`. */
export function giveCommunicator(pointer: number, parent: Communicator, made: Communicator | null): void {
  const handle = communicators.give(pointer, made);
  if (made === null) return;
  made.handle = handle;
  setErrorHandler(made, parent.errorHandler);
}

/** Collective over both groups. Gives each image's `value`, by world image. The ranks must agree on `words`. */
export function gatherOn<V>(communicator: Communicator, value: V, words = ""): Map<number, V> {
  const signature = new Signature(currentVerb() + words);
  const values = communicator.team.exchange.gatherValues(signature, value);
  return new Map(communicator.everyone.map((image, k) => [image, values[k]]));
}

/** Collective. Gives the communicator of the ranks with this `color`, in the order of their keys; or null. */
export function splitCommunicator(parent: Communicator, color: number, key: number, words = ""): Communicator | null {
  const offers = gatherOn(parent, Float64Array.of(color, key, newTeamId()), words);
  if (color === Sentinel.UNDEFINED) return null;
  // The sort is stable, so equal keys keep the parent's order.
  const chosen = (images: Images): Images =>
    images.filter((image) => offers.get(image)![0] === color).sort((a, b) => offers.get(a)![1] - offers.get(b)![1]);
  const [images, remote] = [chosen(parent.images), parent.remote && chosen(parent.remote)];
  if (remote?.length === 0) return null;
  return new Communicator(offers.get(Math.min(images[0], remote?.[0] ?? Infinity))![2], images, remote);
}

function finishDuplicate(
  pointer: number,
  parent: Communicator,
  copy: Communicator,
  hints: Communicator["hints"],
): void {
  copy.topology = parent.topology;
  copy.hints = new Map(hints);
  giveCommunicator(pointer, parent, copy);
  copyAttributes(parent, copy, () => setErrorHandler(communicators.free(pointer), null));
}

function duplicate(comm: number, info: number | null, pointer: number): void {
  const parent = collectiveOn(comm);
  const hints = info === null ? parent.hints : hintsOf(info);
  checkResult(pointer, NEW_HANDLE);
  finishDuplicate(pointer, parent, splitCommunicator(parent, 0, 0)!, hints);
}

/** A buffer of doubles, for the messages with which images agree on a communicator. */
class DoubleBuffer {
  readonly items;

  constructor(temporaries: Temporaries, values: readonly number[]) {
    this.items = temporaries.items(values.length, datatypes.get(TypeHandle.DOUBLE));
    values.forEach((value, k) => pointers.data.setFloat64(this.items.address + 8 * k, value, true));
  }

  get values(): number[] {
    return Array.from({ length: this.items.count }, (_, k) =>
      pointers.data.getFloat64(this.items.address + 8 * k, true),
    );
  }
}

/** The first image of `party` gives the others a new id. */
function* idRounds(party: Party, temporaries: Temporaries, use: (id: number) => void): Rounds {
  const id = new DoubleBuffer(temporaries, [newTeamId()]);
  yield* broadcastRounds(party, id.items, 0);
  use(id.values[0]);
}

function membersOf(parent: Communicator, group: number): Images {
  const images = groups.get(group);
  const [stranger] = without(images, parent.images);
  if (stranger !== undefined)
    failWith(
      ErrorClass.ERR_GROUP,
      `the group has rank ${stranger} of MPI_COMM_WORLD, which is not in the communicator`,
    );
  return images;
}

function create(comm: number, group: number, pointer: number): void {
  const parent = collectiveOn(comm);
  const images = membersOf(parent, group);
  checkResult(pointer, NEW_HANDLE);
  const rank = images.indexOf(self.image);
  // Within one group the ranks may give several groups, which have no member in common.
  const color = rank < 0 ? Sentinel.UNDEFINED : parent.remote === null ? images[0] : 0;
  const made = splitCommunicator(parent, color, rank);
  if (made !== null && compareGroups(made.images, images) !== Choice.IDENT)
    failWith(ErrorClass.ERR_GROUP, "the members of the group have not all given that group");
  giveCommunicator(pointer, parent, made);
}

/** The leaders swap an id, the size of their group and its images, in a list as long as any can be. */
function createIntercommunicator(
  comm: number,
  leader: number,
  peerComm: number,
  remoteLeader: number,
  tag: number,
  pointer: number,
): void {
  const local = collectiveOn(comm).checkIntra();
  const leads = local.imageOf(leader, "the local leader") === self.image;
  const peer = leads ? communicators.get(peerComm) : null;
  if (peer !== null && local.images.includes(peer.imageOf(remoteLeader, "the remote leader"))) {
    failWith(ErrorClass.ERR_RANK, "the remote leader is in the local group");
  }
  if (leads) checkCount(tag, "the tag", ErrorClass.ERR_TAG);
  checkResult(pointer, NEW_HANDLE);
  local.team.exchange.barrier(new Signature(`MPI_Intercomm_create with the local leader ${leader}`));
  let values: number[] = [];
  const inner = local.party(local.nextTag(0), local.images);
  const operation = new ScheduleOperation(local, function* (temporaries) {
    const describe = () =>
      new DoubleBuffer(temporaries, [newTeamId(), local.size, ...world.images.map((k) => local.images[k] ?? 0)]);
    const [own, other] = [describe(), describe()];
    if (peer !== null) {
      yield* exchangeRounds(
        peer.party(tag, peer.peers, ContextKind.Setup),
        [[remoteLeader, own.items]],
        [[remoteLeader, other.items]],
      );
      pointers.data.setFloat64(other.items.address, Math.min(own.values[0], other.values[0]), true);
    }
    yield* broadcastRounds(inner, other.items, leader);
    values = other.values;
  });
  complete(operation, 0);
  const remote = values.slice(2, 2 + values[1]);
  if (without(remote, local.images).length < remote.length)
    failWith(ErrorClass.ERR_COMM, "the two groups have a rank in common");
  giveCommunicator(pointer, local, new Communicator(values[0], local.images, remote));
}

function compare(a: Communicator, b: Communicator): Choice {
  if (a === b) return Choice.IDENT;
  const worst = Math.max(compareGroups(a.images, b.images), compareGroups(a.remote ?? [], b.remote ?? []));
  return worst === Choice.IDENT ? Choice.CONGRUENT : worst;
}

export const communicatorProcedures: Procedures = {
  MPI_Comm_size: (comm, size) => writeInt(size, communicatorOf(comm).size, "the size"),
  MPI_Comm_rank: (comm, rank) => writeInt(rank, communicatorOf(comm).rank, "the rank"),
  MPI_Comm_group: (comm, group) => giveGroup(group, communicatorOf(comm).images),
  MPI_Comm_test_inter: (comm, flag) => writeInt(flag, communicatorOf(comm).remote !== null, "the flag"),
  MPI_Comm_remote_size: (comm, size) => writeInt(size, communicatorOf(comm).checkInter().length, "the size"),
  MPI_Comm_remote_group: (comm, group) => giveGroup(group, communicatorOf(comm).checkInter()),
  MPI_Comm_compare: (a, b, result) => writeInt(result, compare(communicatorOf(a), communicatorOf(b)), "the result"),
  MPI_Comm_dup: (comm, made) => duplicate(comm, null, made),
  MPI_Comm_dup_with_info: duplicate,
  MPI_Comm_idup(comm, made, request) {
    const parent = collectiveOn(comm);
    checkResult(request, "the pointer to the request");
    const copy = new Communicator(newTeamId(), parent.images, parent.remote);
    const party = parent.party(parent.nextTag(IDUP.high), parent.everyone);
    finishDuplicate(made, parent, copy, parent.hints);
    startRequest(
      request,
      () => new ScheduleOperation(parent, (temporaries) => idRounds(party, temporaries, (id) => copy.identify(id))),
    );
  },
  MPI_Comm_split(comm, color, key, made) {
    const parent = collectiveOn(comm);
    if (color !== Sentinel.UNDEFINED) checkCount(color, "the color", ErrorClass.ERR_ARG);
    checkResult(made, NEW_HANDLE);
    giveCommunicator(made, parent, splitCommunicator(parent, color, key));
  },
  MPI_Comm_create: create,
  MPI_Comm_create_group(comm, group, tag, pointer) {
    const parent = collectiveOn(comm).checkIntra();
    const images = membersOf(parent, group);
    const party = parent.party(checkCount(tag, "the tag", ErrorClass.ERR_TAG), images, ContextKind.Setup);
    checkResult(pointer, NEW_HANDLE);
    const made = party.index < 0 ? null : new Communicator(newTeamId(), images);
    if (made !== null)
      complete(
        new ScheduleOperation(parent, (temporaries) => idRounds(party, temporaries, (id) => made.identify(id))),
        0,
      );
    giveCommunicator(pointer, parent, made);
  },
  MPI_Intercomm_create: createIntercommunicator,
  MPI_Intercomm_merge(comm, high, pointer) {
    const parent = collectiveOn(comm);
    const remote = parent.checkInter();
    checkResult(pointer, NEW_HANDLE);
    const offers = gatherOn(parent, Float64Array.of(Number(high !== 0), newTeamId()));
    const order = offers.get(parent.images[0])![0] - offers.get(remote[0])![0];
    const images =
      order === 0 ? parent.everyone : order < 0 ? [...parent.images, ...remote] : [...remote, ...parent.images];
    giveCommunicator(pointer, parent, new Communicator(offers.get(images[0])![1], images));
  },
  MPI_Comm_free(pointer) {
    const communicator = offerErrorOwner(communicators.get(communicators.toFree(pointer)));
    deleteAttributes(communicator);
    communicators.free(pointer).release();
  },
  MPI_Comm_set_info(comm, info) {
    const communicator = communicatorOf(comm);
    communicator.hints = new Map([...communicator.hints, ...hintsOf(info)]);
  },
  MPI_Comm_get_info(comm, info) {
    infos.give(info, new Map(communicatorOf(comm).hints));
  },
};
