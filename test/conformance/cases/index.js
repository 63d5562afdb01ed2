import { cases as basics } from "./basics.js";

export const cases = [
  basics,
].flat();
