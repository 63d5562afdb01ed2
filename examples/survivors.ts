// Counts the primes below a million, and finishes although the last image dies halfway: its process is
// killed, or, if image 0 lives in that process too, it fails alone. Image 0 keeps the results.
//   coarray run -n 4 --procs 4 survivors.ts
import { CoarrayError, errorStop, failImage, init } from "coarray";

const TASKS = 250, SPAN = 4000, NOT_DONE = -1;
const world = await init();
const results = world.allocate("i32", TASKS, { fill: NOT_DONE, name: "results" });
const keeper = world.broadcast(process.pid, 0);
const doomed = world.image > 0 && world.image === world.size - 1;

function countPrimes(start: number, stop: number): number {
  let count = 0;
  for (let candidate = Math.max(start, 2); candidate < stop; candidate++) {
    let divisor = 2;
    while (divisor * divisor <= candidate && candidate % divisor !== 0) divisor++;
    if (divisor * divisor > candidate) count++;
  }
  return count;
}

function die() {
  if (process.pid === keeper) failImage();
  process.kill(process.pid, "SIGKILL");
}

// `split` leaves failed images out. A round after which the team has not shrunk has done every task.
for (let team = world, started = 0; team.size !== started; team = world.split(0)) {
  started = team.size;
  try {
    team.sync();
    for (let task = team.image; task < TASKS; task += team.size) {
      if (doomed && task >= TASKS / 2) die();
      const result = results.on(0).atomic(task);
      if (result.load() === NOT_DONE) result.store(countPrimes(task * SPAN, (task + 1) * SPAN));
    }
  } catch (error) {
    if (!(error instanceof CoarrayError && error.code === "FAILED_IMAGE")) throw error;
  }
}

if (world.image === 0) {
  let primes = 0;
  for (let task = 0; task < TASKS; task++) primes += results.atomic(task).load();
  if (primes !== 78498) errorStop(`survivors: counted ${primes} primes, not 78498`);
  console.log(`survivors: ${primes} primes below a million; the last image is ${world.status(world.size - 1)}`);
}
