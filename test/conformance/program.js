import * as api from "coarray";
import { cases } from "./cases/index.js";
import { runOnImage } from "./kit/image-side.js";

await runOnImage(api, cases, JSON.parse(process.argv[2]));
