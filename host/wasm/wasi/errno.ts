// WASI's error numbers.

/** In the order of their numbers. With an E in front and in capitals, they are POSIX's names, which Node uses. */
const NAMES = `success 2big acces addrinuse addrnotavail afnosupport again already badf badmsg busy canceled child
  connaborted connrefused connreset deadlk destaddrreq dom dquot exist fault fbig hostunreach idrm ilseq inprogress intr
  inval io isconn isdir loop mfile mlink msgsize multihop nametoolong netdown netreset netunreach nfile nobufs nodev
  noent noexec nolck nolink nomem nomsg noprotoopt nospc nosys notconn notdir notempty notrecoverable notsock notsup
  notty nxio overflow ownerdead perm pipe proto protonosupport prototype range rofs spipe srch stale timedout txtbsy
  xdev`
  .split(/\s+/)
  .map((name) => `E${name.toUpperCase()}`);

/** Ends the WASI call that is under way, as an error of the system would. */
export function refuse(code: `E${string}`): never {
  throw { code, syscall: "wasi" };
}

/** Throws what is no error of the system. */
export function errnoOf(error: unknown): number {
  const { code, syscall } = error as { code: string; syscall?: string };
  if (syscall === undefined) throw error;
  return NAMES.indexOf(NAMES.includes(code) ? code : "EIO");
}
