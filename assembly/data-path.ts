// What the images of a domain do to each other's ports.

export { consumePosts, postTo, ringDoorbell, watch } from "./doorbell";
export { commitPacket, peekPacket, popPacket, reservePacket } from "./inbox";
export {
  addUnexpected,
  cancelReceive,
  claimReceive,
  countOverflow,
  findFollowing,
  findUnexpected,
  postReceive,
  probe,
  removeFound,
  sortPackets,
  takeOldest,
} from "./matcher";
export { announceStep, awaitStep, reduceStep, takeStep, wakeMembers } from "./steps";
export { releaseFreely, takeFreeLock } from "./free-lock";
export { tryReceive, trySend } from "./quick-messages";
export { tryBroadcast, tryGather, tryReduce, tryStep } from "./quick-steps";
