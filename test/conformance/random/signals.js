// The ways in which one image lets another go on.

import { range } from "../kit/helpers.js";

/** Collective: a team's event, lock, channel and flags. */
export function makeTools(plan, team) {
  const tools = { team, lock: plan.name("lock"), waits: new Map(), raised: new Map(), real: null };
  plan.collective(team, "make an event, a lock, a channel and flags", (real) => {
    const [event, lock, channel, flags] = [real.event(), real.lock(), real.channel(), real.allocate("i32", real.size)];
    tools.real = { event, lock, channel, flags, early: range(real.size, () => []) };
  });
  team.tools.push(tools);
  return tools;
}

export function freeTools(plan, tools) {
  plan.collective(tools.team, "free an event, a lock, a channel and flags", () => {
    for (const name of ["lock", "event", "flags", "channel"]) tools.real[name].free();
  });
}

export function teamsWith(plan, ...images) {
  return plan.teams.filter((team) => images.every((image) => team.members.includes(image)));
}

export function toolsFor(plan, ...images) {
  return plan.dice.pick(teamsWith(plan, ...images).flatMap((team) => team.tools));
}

/** A post that could overtake an earlier wait might be taken for the post that the wait is meant for. */
export function mayPost(plan, tools, from, to) {
  return !tools.waits.has(to) || plan.knows(from, tools.waits.get(to));
}

export function awaitPosts(plan, tools, senders, to) {
  plan.on(to, `wait for ${senders.length} posts`, () => tools.real.event.wait(senders.length));
  plan.order(senders, [to]);
  tools.waits.set(to, plan.now(to));
}

function byEvent(plan, from, to) {
  const tools = toolsFor(plan, from, to);
  const others = tools.team.members.filter(() => plan.dice.chance(0.1));
  const senders = [from, ...others];
  if (!senders.every((sender) => mayPost(plan, tools, sender, to))) return byChannel(plan, from, to);
  for (const sender of senders)
    plan.on(sender, `post to ${to}`, () => tools.real.event.post(tools.team.members.indexOf(to)));
  awaitPosts(plan, tools, senders, to);
}

function byChannel(plan, from, to) {
  const tools = toolsFor(plan, from, to);
  const [sender, receiver] = [from, to].map((image) => tools.team.members.indexOf(image));
  const value = { id: plan.name("message"), load: plan.dice.values("u16", plan.dice.pick([0, 3, 3, 3, 700])) };
  plan.on(from, `send to ${to}`, () => tools.real.channel.send(receiver, value));
  plan.on(to, `receive from ${from}`, () => plan.front.receive(tools.real, sender, (got) => plan.expect(got, value)));
  plan.order([from], [to]);
}

function byAtomic(plan, from, to) {
  const tools = toolsFor(plan, from, to);
  const [sender, receiver] = [from, to].map((image) => tools.team.members.indexOf(image));
  const count = (tools.raised.get(`${from} ${to}`) ?? 0) + 1;
  tools.raised.set(`${from} ${to}`, count);
  const flag = () => tools.real.flags.on(receiver).atomic(sender);
  plan.on(from, `raise a flag on ${to}`, () => plan.expect(flag().add(1), count - 1));
  plan.on(to, `poll for the flag of ${from}`, () => plan.front.poll(plan.root.real, flag, count));
  plan.order([from], [to]);
}

function bySyncImages(plan, from, to) {
  const team = plan.dice.pick(teamsWith(plan, from, to));
  const images = [...new Set([from, to, ...team.members.filter(() => plan.dice.chance(0.1))])];
  const list = images.filter((image) => image !== plan.me).map((image) => team.members.indexOf(image));
  plan.on(images, `${team.name}: sync([${list}])`, () => team.real.sync(list));
  plan.order(images);
}

function bySyncAll(plan, from, to) {
  plan.collective(plan.dice.pick(teamsWith(plan, from, to)), "sync()", (real) => real.sync());
}

/** Orders an access after all that it would race with, and records it. */
export function access(plan, image, part, cells, kind) {
  // A survivor that has left for recovery would never answer a sync of two images.
  const ways = [byEvent, byEvent, byChannel, byAtomic, bySyncAll, ...(plan.options.recoverable ? [] : [bySyncImages])];
  for (let rival; (rival = plan.rival(image, part, cells, kind));) plan.dice.pick(ways)(plan, rival.image, image);
  return () => plan.record(image, part, cells, kind);
}
