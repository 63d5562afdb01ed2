// Whole programs against OpenCoarrays: Stencil, Transpose, Synch_p2p and Random of the Parallel Research Kernels.
import { contest } from "../harness/contest.js";
import { figure, ratio, table } from "../harness/format.js";

const LANGUAGES = { typescript: "TypeScript", guest: "C", fortran: "OpenCoarrays" };
const OURS = ["typescript", "guest"];

/** Milliseconds for one iteration, as `times(language, images)`. */
function time(commands, program, imageCounts) {
  const budget = commands.options.quick ? "20" : "400";
  const contenders = Object.keys(LANGUAGES).flatMap((language) =>
    imageCounts.map((images) => [
      `${program} in ${LANGUAGES[language]} on ${images}`,
      () => [...commands[language](program, { images }), budget],
    ]),
  );
  const best = contest(commands, Object.fromEntries(contenders));
  return (language, images = 2) => best[`${program} in ${LANGUAGES[language]} on ${images}`][program] / 1e6;
}

export const programs = {
  about: "whole programs in TypeScript and C on two images, against OpenCoarrays",
  title: "Whole programs on two images, against OpenCoarrays",
  rows: ["heat", "transpose", "wavefront", "random"],
  run(commands, chosen) {
    const bars = [];
    const lines = chosen.map((program) => {
      const times = time(commands, program, [2]);
      return [
        program,
        figure(times("fortran")),
        ...OURS.flatMap((language) => {
          const over = times(language) / times("fortran");
          bars.push([`${program}, ${LANGUAGES[language]}`, over]);
          return [figure(times(language)), ratio(over)];
        }),
      ];
    });
    const ours = OURS.flatMap((language) => [`${LANGUAGES[language]}, ms`, "ratio"]);
    return { text: table(["one iteration", "OpenCoarrays, ms", ...ours], lines), bars };
  },
};

export const speedup = {
  about: "heat from one image to two, against the native program's speed-up",
  title: "Heat at 2048 × 2048, from one image to two",
  rows: ["speedup"],
  run(commands) {
    const times = time(commands, "heat", [1, 2]);
    const gain = (language) => times(language, 1) / times(language, 2);
    const lines = Object.entries(LANGUAGES).map(([language, name]) => {
      const shortfall = 100 * (1 - gain(language) / gain("fortran"));
      const compared = language === "fortran" ? [] : [figure(shortfall)];
      return [name, figure(times(language, 1)), figure(times(language, 2)), ratio(gain(language)), ...compared];
    });
    return { text: table(["one step", "1 image, ms", "2 images, ms", "speed-up", "below native, %"], lines) };
  },
};
