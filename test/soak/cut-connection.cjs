// Preloaded into the processes of a soak job: on SIGUSR2 a process shuts one of its own connections down,
// behind the runtime's back.

const { subscribe } = process.getBuiltinModule("node:diagnostics_channel");
const sockets = new Set();

for (const channel of ["net.client.socket", "net.server.socket"]) {
  subscribe(channel, ({ socket }) => sockets.add(socket.once("close", () => sockets.delete(socket))));
}

process.on("SIGUSR2", () => {
  const open = [...sockets].filter((socket) => socket.remotePort !== undefined && socket.writable);
  open[Math.floor(Math.random() * open.length)]?.end();
});
