/** The status of a WebSocket close frame whose text is a link's reason. */
export const CLOSE_CODE = 4000;
/** How long a closed link may take to say goodbye. */
export const FAREWELL_MS = 2000;

const MAX_REASON = 123;

/** As much of `reason` as a close frame holds. */
export function closeText(reason: string): string {
  return reason.replace(/[^ -~]/g, "?").slice(0, MAX_REASON);
}

export function closeReason(code: number, text: string): string {
  return code === CLOSE_CODE && text !== "" ? closeText(text) : "the connection closed";
}
