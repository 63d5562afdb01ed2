/** The reports in `text`, each as "element, then image:line of both sides". */
export function racesIn(text) {
  const report = /data race: element (.+?) on image (\d+).*\n {2}image (\d+) .*:(\d+)\n {2}image (\d+) .*:(\d+)/g;
  return [...text.matchAll(report)]
    .map(([, element, owner, a, lineA, b, lineB]) => `${element} on ${owner}: ${a}:${lineA} ${b}:${lineB}`)
    .sort();
}

/** The same as "line line", for compiled programs too. */
export function linesIn(text) {
  const reports = text.matchAll(/data race: .*\n {2}image .*:(\d+)\n {2}image .*:(\d+)/g);
  return [...reports].map(([, a, b]) => `${a} ${b}`).sort();
}
