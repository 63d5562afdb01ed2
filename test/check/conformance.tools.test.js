// Conformance cases must pass under --check as they do without. Some of them race on purpose.
import { CLI, startCommand } from "../support/cli.js";
import { describeShared, PROGRAM } from "../conformance/node-suite.js";

function startChecked({ images }, args, onLine) {
  let found = false;
  const command = [process.execPath, CLI, "run", "-n", images, "--check", PROGRAM, ...args];
  const job = startCommand(command, (line) => {
    found ||= line.startsWith("the check has found");
    onLine(line);
  });
  return { ...job, done: job.done.then(({ exitCode }) => ({ exitCode: found && exitCode === 1 ? 0 : exitCode })) };
}

/** The checker itself allocates, and random.tools.test.js has the random programs. */
const isChosen = ({ id }) => !/allocates? nothing|random/.test(id);

describeShared({ images: 2, processes: 1 }, isChosen, startChecked);
