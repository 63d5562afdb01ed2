import * as api from "coarray";
import { runOnImage } from "./kit/image-side.js";

await runOnImage(api, JSON.parse(process.argv[2]));
