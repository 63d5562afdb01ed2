// Where the two images run. Open MPI has two processes in each, on shared memory unless the transport is "websocket".

export const PLACEMENTS = {
  shared: { name: "threads", peer: "shared memory", processes: 1 },
  procs: { name: "two processes", peer: "shared memory", processes: 2, transport: "shared" },
  tcp: { name: "two processes, WebSocket", peer: "TCP", processes: 2, transport: "websocket" },
};

/** Milliseconds for one row, as an argument. Over a socket V8 needs twice as long to see enough calls. */
export function budgetOf({ options }, milliseconds, { transport } = {}) {
  if (options.budget !== undefined) return String(options.budget);
  return String(options.quick ? Math.min(milliseconds / 8, 20) : milliseconds * (transport === "websocket" ? 2 : 1));
}
