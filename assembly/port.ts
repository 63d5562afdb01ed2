// The layout of a port: the 4 MiB of a domain's common memory through which one image is reached. TypeScript imports
// these numbers too. A port holds no address, only offsets from its start, so it works wherever it is mapped.

/** Byte offsets in a port. Words that different threads write lie on different cache lines. */
export const enum Port {
  /** The doorbell: the word on which the image sleeps, and whether it may be doing so. */
  Rings = 0,
  Asleep = 4,
  /** Set once the image's process knows of an image that has ended. */
  Alarm = 8,

  /** The writers' side of the inbox. Positions count bytes, and wrap at 32 bits. */
  Mutex = 128,
  Tail = 132,
  /** `Freed` as a writer last saw it, so that most writers leave the reader's line alone. */
  KnownFreed = 136,

  Freed = 256,
  /** Set by a writer that has found no room. */
  Wanted = 260,

  /** From here up to the ring, only the image itself reads and writes. */
  Head = 384,
  /** Set when the reader has made the room that was `Wanted`. JavaScript must then wake the writers. */
  RoomMade = 388,
  /** The first node that has been given back, and how many nodes have ever been used. */
  FreeNodes = 392,
  UsedNodes = 396,
  /** How many nodes are unexpected messages, and how many are posted receives. */
  Unexpected = 400,
  Posted = 404,
  /** The node that the matcher last found, or 0 for the packet at the head of the ring; and the node before it. */
  Found = 408,
  BeforeFound = 412,
  /** For how many turns a kernel spins at a time. */
  Turns = 416,
  /** The partial results of a small reduction. Short operands and messages pass here to and from JavaScript. */
  Partials = 512,
  Buckets = 8192,
  Nodes = 32768,

  Ring = 0x88000,
  Cells = 0x288000,
  Bytes = 0x400000,
}

export const enum Ring {
  Bytes = 0x200000,
  /** A long message goes in fragments of this size, so that the receiver copies one out while the next is copied in. */
  Piece = 0x8000,
}

/** Byte offsets in a packet of the ring, which carries a message or a fragment of one. The matcher's nodes are alike. */
export const enum Packet {
  /** In a node, this word is the offset of the next one in its list. */
  State = 0,
  From = 4,
  /** The bytes of the body. */
  Length = 8,
  /** The bytes of the whole message. */
  Total = 12,
  /** A double. */
  Context = 16,
  Tag = 24,
  Epoch = 28,
  Body = 32,
}

export const enum Matching {
  /** The context of the wire's replies, which are not matched. */
  Replies = 0,
  /** In a receive, for the sender or the tag. */
  Any = -1,
  /** In the place of a packet or a node: JavaScript must take the head of the ring, or a list that is too long. */
  NeedsHost = 1,
  NodeBytes = 128,
  /** A node holds a body up to this size. JavaScript keeps longer ones. */
  InlineBytes = 96,
  /** The port has nodes for so many. */
  MostUnexpected = 3072,
  MostPosted = 1024,
}

/** Where the matcher's two lists lie in a bucket. */
export const enum List {
  Unexpected = 0,
  Posted = 16,
}

/** Byte offsets in the record with which an image announces one step of a collective. */
export const enum Step {
  Number = 0,
  SignatureLow = 4,
  SignatureHigh = 8,
  /** The payload's length, above eight bits of flags. */
  Info = 12,
  Payload = 16,
  Bytes = 576,
}

/** Byte offsets in a cell, which is an image's part of one team. It starts with two records, which steps use in turn. */
export const enum Cell {
  /** Counts the teams that have had the cell. */
  Lease = 1152,
  /** The latest step for which the image has finished with the others' memory. */
  Released = 1156,
  /** Of a domain's leader: the latest step whose summary is complete, its address and its length. */
  Published = 1160,
  Summary = 1164,
  /** The number of the latest step, which both JavaScript and quick-steps.ts take. */
  Step = 1216,
  /** How many members the team has in this domain, and then the offset of each one's cell from this cell's port. */
  Size = 1280,
  Members = 1284,
}

/** Byte offsets in the payload of a broadcast's first step. Only the root and images with an operand have one. */
export const enum Broadcast {
  ShapeLow = 0,
  ShapeHigh = 4,
  /** An operand's type code, or the `Form` of plain data. */
  Tag = 8,
  /** Of an operand that the root lends. */
  Address = 12,
  /** In bytes, as a double. */
  Length = 16,
  Data = 24,
}

/** Byte offsets in the slot for one part of an all-gather or an all-to-all. A payload is a row of them. */
export const enum Slot {
  Total = 0,
  Start = 4,
  /** The bytes in this slot, above the part's tag. */
  Length = 8,
  /** Of a part that is lent; otherwise 0. */
  Address = 12,
  Data = 16,
}

/** What an image says in a step, beside its payload. Every image learns which flags any has set. */
export const enum Flag {
  /** Its operand is exposed, so the collective must end with a barrier. */
  Exposed = 1,
  /** It needs a further step. */
  Again = 2,
  /** Its payload holds a copy of its data. */
  Copied = 4,
  /** It lends memory outside its record, which the others must release. */
  Lent = 8,
  /** Its record holds the address of its payload. */
  Indirect = 16,
  /** Two signatures differ. */
  Mismatch = 32,
}
