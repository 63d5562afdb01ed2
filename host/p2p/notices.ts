import { TagKind, tagOf } from "../rma/messages.js";

export { poll, receive, send } from "../rma/messages.js";
export const EXIT_TAG = tagOf(TagKind.Exit, 0);
