import { serialize } from "../base/serialize.js";
import { begin } from "../base/call.js";
import { CoarrayError } from "../base/errors.js";
import { invalid } from "./options.js";

export interface Input {
  readonly images: readonly number[];
  readonly bytes: Uint8Array;
}

/** Checks the arguments of `Job.send`, for a job of `images`. */
export function packInput(value: unknown, image: number | undefined, images: number): Input {
  if (value === undefined) throw invalid("send: undefined cannot be sent, since takeInput gives it for no input");
  if (image !== undefined && !(Number.isInteger(image) && image >= 0 && image < images)) {
    throw new CoarrayError("INVALID_IMAGE", `send: there is no image ${String(image)} in a job of ${images}`, image);
  }
  begin("send");
  return { images: image === undefined ? [...Array(images).keys()] : [image], bytes: serialize(value) };
}
