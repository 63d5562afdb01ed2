// Image queries and teams.

import { Signature } from "../collectives/signature.js";
import { checkInteger } from "../base/arguments.js";
import { begin, fail } from "../base/call.js";
import { noticeStatus, self } from "../rma/image.js";
import { world } from "../teams/world.js";
import { formFromList, freeGroup, split } from "../teams/form.js";
import type { Context } from "./context.js";

const CHANGE = new Signature("change_team");
const END = new Signature("end_team");

export function teamImports(context: Context) {
  const { teams, entered } = context;

  return {
    ...context.plain({
      this_image: (team) => context.entry(team).group.index,
      num_images: (team) => context.entry(team).group.size,
      // A status has the number of its stat code.
      image_status: (team, image) => noticeStatus(context.entry(team).group.member(image)),
      translate_image: (from, image, to) => context.entry(to).group.indexOf(context.entry(from).group.member(image)),
      current_team: () => entered[entered.length - 1],
      parent_team: (team) => context.entry(team).parent,
      team_number: (team) => context.entry(team).number,
      sibling_images(team, number, into, capacity) {
        const { group, number: own } = context.entry(team);
        const images = number === own ? group.images : group.sibling(number);
        context.pointers.writeIntegers(
          into,
          images.slice(0, checkInteger(capacity, "the capacity", 0)),
          "the list of images",
        );
        return images.length;
      },
    }),
    ...context.fallible({
      form_team(parent, number, key) {
        const group = split(context.collective("form_team in", parent).exchange, number, key);
        return context.addTeam(group, context.entry(parent).handle, number);
      },
      team_of(list, count) {
        const images = world.members(
          context.pointers.readIntegers(list, checkInteger(count, "the count", 1), "the list of images"),
        );
        if (!images.includes(self.image)) fail("INVALID_ARGUMENT", "the list does not have this image");
        return context.addTeam(formFromList(images), 0, 0);
      },
      free_team(team) {
        const { handle, group } = context.entry(team);
        begin("free_team of", group);
        context.finishGets();
        try {
          freeGroup(group);
        } finally {
          if (group.freed) teams.delete(handle);
        }
      },
      change_team(team) {
        const { handle, group } = context.entry(team);
        begin("change_team to", group);
        context.finishGets();
        group.syncThen(CHANGE, () => {
          group.openScope();
          entered.push(handle);
        });
      },
      end_team() {
        if (entered.length === 1) fail("INVALID_ARGUMENT", "no change_team is under way");
        const group = context.team("end_team of", entered.pop()!);
        try {
          context.finishGets();
          group.emptyScope(END);
        } finally {
          group.leaveScope();
        }
      },
    }),
  };
}
