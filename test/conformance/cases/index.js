/** The files of this folder, in the order in which their cases run. */
const FILES = [
  "basics",
  "sections",
  "transfers",
  "indexed",
  "updates",
  "rows",
  "whole-elements",
  "arguments",
  "public-calls",
  "order",
  "sync",
  "collectives",
  "mismatch",
  "plain-data",
  "memory",
  "components",
  "teams",
  "random",
  "window-models",
  "window-epochs",
  "window-references",
  "datatypes",
  "records",
  "distributed",
  "compute",
  "axes",
  "global-compute",
  "mailboxes",
  "messages",
  "endings",
  "failures",
];

const groups = await Promise.all(FILES.map((file) => import(`./${file}.js`)));

/** With its `address`, a job loads a case without the other files. */
export const cases = groups.flatMap((group, k) =>
  group.cases.map((testCase, index) => ({ ...testCase, address: [FILES[k], index] })),
);
