import type { CoordinatorEnd } from "./control-channel.js";
import { leave, type Membership } from "./membership.js";
import type { RankAssignment } from "./messages.js";

/**
 * Returns what admits a tab. Tabs wait until there are enough of them to be the job's last processes, so that one which
 * is closed or reloaded meanwhile harms no job.
 */
export function openLobby(
  job: Membership,
  tabs: number,
  assignment: Omit<RankAssignment, "kind" | "rank">,
): (channel: CoordinatorEnd) => void {
  const waiting = new Set<CoordinatorEnd>();
  let full = false;
  const announce = (): void => waiting.forEach((tab) => tab.send({ kind: "lobby", missing: tabs - waiting.size }));
  job.cleanups.push(() => waiting.forEach((tab) => leave(tab, 1, "the job was ended before it began")));
  return (channel) => {
    if (full) return leave(channel, 1, "the job has all the tabs that it has room for");
    waiting.add(channel);
    channel.start(
      () => undefined,
      () => waiting.delete(channel) && announce(),
    );
    full = waiting.size === tabs;
    if (!full) return announce();
    let rank = job.placement.processes - tabs;
    for (const tab of waiting) {
      tab.send({ kind: "assignment", rank, ...assignment });
      job.admit(tab, rank++);
    }
    waiting.clear();
  };
}
