import { init, serve } from "coarray";
import work from "./work.js";

const { image } = await init();
await serve((input) => work({ half: image, ...input }));
