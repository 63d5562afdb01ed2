import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { connect as connectSecurely } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { CENSUS, freePort } from "../job/cluster.js";
import { CLI, program, start, until } from "../job/support.js";
import { createCertificate } from "../support/certificate.js";
import { SECRET } from "./support.js";

const host = "127.0.0.1";
const OPEN_FILES = 'const fs = await import("node:fs"); for (let k = 0; k < 500; k++) fs.openSync("main.ts");';
const UPGRADE =
  "GET / HTTP/1.1\r\nHost: job\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n" +
  `Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${btoa("sixteen letters.")}\r\n`;
/** What a stranger says before it falls silent. */
const OPENINGS = ["", "GET / HTTP/1.1\r\n", `${UPGRADE}\r\n`, `${UPGRADE}Origin: http://page.test\r\n\r\n`];

test.each(["ws", "wss"])("1,100 idle connections over %s leave a job with 1,024 descriptors enough", async (scheme) => {
  const cwd = program(`${OPEN_FILES} ${CENSUS}`);
  const port = await freePort();
  const { key, cert } = createCertificate();
  writeFileSync(join(cwd, "key"), key);
  writeFileSync(join(cwd, "cert"), cert);
  const tls = scheme === "wss" ? ["--tls-cert", "cert", "--tls-key", "key"] : [];
  const rank = (number) => {
    const run = [CLI, "run", "--rank", number, "--size", 2, "--address", `${host}:${port}`, ...tls, "main.ts"];
    const limited = ["-c", 'ulimit -n 1024 && exec "$@"', "sh", process.execPath, ...run];
    return start("sh", limited, { cwd, env: { COARRAY_TOKEN: SECRET } }).done;
  };
  const sockets = [];
  onTestFinished(() => sockets.forEach((socket) => socket.destroy()));
  async function stranger(opening, secure) {
    const socket = (secure ? connectSecurely : connect)({ host, port, ca: cert, allowHalfOpen: true });
    sockets.push(socket.on("error", () => undefined).resume());
    await once(socket, secure ? "secureConnect" : "connect");
    return socket.write(opening);
  }

  const first = rank(0);
  await until(() => stranger("", false).catch(() => false));
  for (let k = 0; k < 1100; k++) {
    if (scheme === "ws") await stranger(OPENINGS[k % 4], false);
    // A TLS handshake is costly, so most stop before it.
    else await stranger(k % 25 === 0 ? OPENINGS[k % 4] : "", k % 25 === 0);
  }
  // Sooner than their own time limit would close them.
  await until(() => sockets.filter((socket) => socket.readable).length <= 256, 20_000);
  expect(await Promise.all([first, rank(1)])).toMatchObject([{ code: 0, stdout: "2 2 3\n" }, { code: 0 }]);
});
