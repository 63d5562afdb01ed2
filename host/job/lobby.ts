import type { CoordinatorEnd } from "./control-channel.js";
import { leave, NOT_BEGUN, type Membership } from "./membership.js";
import type { RankAssignment } from "./messages.js";

/**
 * Returns what admits a tab. Tabs wait until there are enough of them to be the job's last processes, so that one which
 * is closed or reloaded meanwhile harms no job.
 */
export function openLobby(
  job: Membership,
  tabs: number,
  assignment: Omit<RankAssignment, "kind" | "rank">,
  onFull: () => void,
): (channel: CoordinatorEnd) => void {
  const waiting = new Set<CoordinatorEnd>();
  let full = false;
  const attendance = (): string => `${full ? tabs : waiting.size} of ${tabs} ${tabs === 1 ? "tab" : "tabs"}`;
  const announce = (event: string): void => {
    void job.hooks.printer.say(`${event}: ${attendance()}`);
    if (!full) waiting.forEach((tab) => tab.send({ kind: "lobby", missing: tabs - waiting.size }));
  };
  job.attendance = () => (full ? undefined : `${attendance()} came`);
  job.cleanups.push(({ exitCode, report }) => waiting.forEach((tab) => leave(tab, exitCode, NOT_BEGUN, report)));
  return (channel) => {
    if (full) {
      void job.hooks.printer.say(`A tab was turned away: the job has ${attendance()} already`);
      return leave(channel, 1, "the job has all the tabs that it has room for");
    }
    waiting.add(channel);
    channel.start(
      () => undefined,
      () => waiting.delete(channel) && announce("A tab has left"),
    );
    full = waiting.size === tabs;
    announce("A tab has joined");
    if (!full) return;
    let rank = job.placement.processes - tabs;
    for (const tab of waiting) {
      tab.send({ kind: "assignment", rank, ...assignment });
      job.admit(tab, rank++);
    }
    waiting.clear();
    onFull();
  };
}
