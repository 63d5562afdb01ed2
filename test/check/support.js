/** The reports in `text`, each as "element, then image:line of both sides". */
export function racesIn(text) {
  const report = /data race: element (.+?) on image (\d+).*\n {2}image (\d+) .*:(\d+)\n {2}image (\d+) .*:(\d+)/g;
  return [...text.matchAll(report)]
    .map(([, element, owner, a, lineA, b, lineB]) => `${element} on ${owner}: ${a}:${lineA} ${b}:${lineB}`)
    .sort();
}

/** The same as "line line", for compiled programs too. */
export function linesIn(text) {
  const reports = text.matchAll(/data race: .*\n {2}\w+ .*:(\d+)\n {2}\w+ .*:(\d+)/g);
  return [...reports].map(([, a, b]) => `${a} ${b}`).sort();
}

/** The first line of each report, without its reason. */
export const titlesIn = (text) =>
  [...text.matchAll(/^([a-z][\w ]*: .*?)(, (with no|before|which).*)?\n {2}(image|rank) /gm)]
    .map(([, title]) => title)
    .sort();

/** Gives a function that draws whole numbers below its bound. */
export function generator(seed) {
  return (bound) => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0), Math.floor((seed / 2 ** 32) * bound));
}
