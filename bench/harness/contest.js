import { MissingTool } from "./commands.js";

/** The lines `result NAME VALUE` of a program's output. */
const parse = (output) =>
  [...output.matchAll(/^result (\S+) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]);

/**
 * Runs the contenders in turn, round after round, so that a noisy spell hits them all, and returns the least
 * value of each result as `best[contender][name]`. A contender is a function that gives a command line; the
 * command's whole time, in seconds, is the result "wall". One that fails is reported, and has no results.
 */
export function contest(commands, contenders, rounds = commands.options.rounds) {
  const best = Object.fromEntries(Object.keys(contenders).map((name) => [name, {}]));
  const running = new Map(Object.entries(contenders));
  for (let round = 0; round < rounds; round++) {
    for (const [name, contender] of running) {
      try {
        const command = contender(),
          start = performance.now();
        const results = [...parse(commands.execute(command)), ["wall", (performance.now() - start) / 1000]];
        for (const [key, value] of results) best[name][key] = Math.min(best[name][key] ?? Infinity, value);
      } catch (error) {
        console.error(`${name}: ${error.message}`);
        if (!(error instanceof MissingTool)) process.exitCode = 1;
        running.delete(name);
        best[name] = {};
      }
    }
  }
  return best;
}
