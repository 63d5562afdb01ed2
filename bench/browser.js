// Measures the playground in Chromium: the time to its first picture, what it downloads for that, and its frame rate.
//   node bench/browser.js [--screenshot FILE.png]
import { cpus } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { openBrowser, startCli } from "../test/browser/harness.js";

const ROUNDS = 5;
const WATCH_MS = 3000;

/** Runs in the page, and notes when a picture is drawn that differs from the one before. */
function countFrames() {
  const draw = CanvasRenderingContext2D.prototype.putImageData;
  let last = 0;
  globalThis.frameTimes = [];
  CanvasRenderingContext2D.prototype.putImageData = function (pixels, ...place) {
    draw.call(this, pixels, ...place);
    const words = new Int32Array(pixels.data.buffer);
    let digest = 0;
    for (let k = 0; k < words.length; k += 7) digest = (digest + words[k] - words[0]) | 0;
    if (digest !== last) globalThis.frameTimes.push(performance.now());
    last = digest;
  };
}

async function measure(browser, url, screenshot) {
  // A new page has an empty cache.
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const fetched = new Set();
  // The page asks for the language service only once it has drawn.
  page
    .context()
    .on("request", (request) => /^http(?!.*language\.js$)/.test(request.url()) && fetched.add(request.url()));
  await page.addInitScript(countFrames);
  await page.goto(url);
  await page.waitForFunction(() => globalThis.frameTimes.length > 0, null, { polling: 100 });
  await delay(WATCH_MS);
  const times = await page.evaluate(() => globalThis.frameTimes);
  if (screenshot !== undefined) await page.screenshot({ path: screenshot });
  await page.close();
  const sizeOf = async (file) => gzipSync(await (await fetch(file)).arrayBuffer()).length;
  const sizes = await Promise.all([...fetched].map(sizeOf));
  return {
    first: times[0] / 1000,
    kilobytes: sizes.reduce((a, b) => a + b) / 1000,
    rate: (1000 * (times.length - 1)) / (times.at(-1) - times[0]),
  };
}

const { values } = parseArgs({ options: { screenshot: { type: "string" } } });
const [browser, server] = await Promise.all([openBrowser(), startCli("serve", "--port", "0")]);
try {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    // The browser has just started, or still has the last round's workers to end.
    await delay(2500);
    rounds.push(await measure(browser, server.url, values.screenshot));
  }
  const summary = (field, digits) => {
    const sorted = rounds
      .map((round) => round[field])
      .sort((a, b) => a - b)
      .map((value) => value.toFixed(digits));
    return `${sorted[ROUNDS >> 1]} (${sorted[0]} to ${sorted.at(-1)})`;
  };
  console.log(`Chromium ${browser.version()}, headless, no GPU; ${cpus().length} cores of ${cpus()[0].model}`);
  console.log(`The median of ${ROUNDS} rounds, and their range:`);
  console.log(`seconds from navigation to the first picture of heat:  ${summary("first", 2)}`);
  console.log(`kB downloaded for that, gzipped:                       ${summary("kilobytes", 0)}`);
  console.log(`new frames a second, 512 x 512 on four images:         ${summary("rate", 1)}`);
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
