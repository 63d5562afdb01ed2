// The words for what the race checker finds.

import { imageName, type Naming } from "../../transport/memory/image-names.js";
import { framesOf, type Frame } from "../base/frames.js";
import type { SegmentLabel } from "../rma/observer.js";
import type { Finding } from "../tools/check/detector.js";
import { locate, type FileNamer } from "./reports.js";

/** Gives the text of a file, by the name that reports have for it, if it is at hand. */
export type SourceReader = (file: string) => string | undefined;

export const TITLES = {
  race: "data race",
  stray: "index out of range",
  stale: "use after free",
  dangling: "use after free",
  mistake: "misuse of MPI",
  wildcard: "message race",
};

/** A script's call is described with the names of its arrays, so only other languages have their lines quoted. */
const SCRIPT = /\.[cm]?[jt]sx?$/;
const LONGEST_QUOTE = 72;

export function describeFinding(finding: Finding, naming: Naming, nameFile: FileNamer, read?: SourceReader): string {
  const rows = finding.parties.map(({ image, call, stack }) => {
    const frame: Frame | undefined = framesOf(stack)[0];
    const source = frame && !SCRIPT.test(frame.file) ? read?.(nameFile(frame.file)) : undefined;
    return [`  ${imageName(image, naming)}  ${call}`, quote(source, frame), locate(frame, nameFile)];
  });
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) =>
    row
      .flatMap((cell, k) => (widths[k] > 0 ? cell.padEnd(widths[k]) : []))
      .join("    ")
      .trimEnd(),
  );
  return [`${TITLES[finding.kind]}: ${summarise(finding, naming)}`, ...lines].join("\n");
}

function summarise(finding: Finding, naming: Naming): string {
  const { first } = naming;
  switch (finding.kind) {
    case "race": {
      const [a, b] = finding.parties;
      let why = a.image === b.image ? "before the transfer is complete" : "with no synchronisation between";
      if (finding.acrossCopies) why = "with no synchronisation of its private and public copies between";
      return `${nameElement(finding.label, finding.offset, first)} on ${imageName(finding.image, naming)}, ${why}`;
    }
    case "stray":
      return `[${finding.index}] in a view of ${finding.name} that has ${finding.length} elements`;
    case "stale":
      return `a view of ${finding.name}, which has been freed`;
    case "dangling":
      return `${nameElement(finding.label, finding.offset, first)}, which has been freed`;
    case "mistake":
      return finding.what;
    case "wildcard": {
      const [taken, needs] = [finding.taken, finding.needs].map((image) => imageName(image, naming));
      return `the first receive got a message from ${taken}, and could have taken the one from ${needs} that the second needs`;
    }
  }
}

/** A long line is shown from the column of the call or the access. */
function quote(source: string | undefined, frame: Frame | undefined): string {
  const line = source?.split(/\r\n?|\n/)[frame!.line - 1] ?? "";
  const start = line.trim().length > LONGEST_QUOTE ? line.slice(0, frame!.column - 1).search(/[^;{}]*$/) : 0;
  const text = line
    .slice(start)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE - 3)}...` : text;
}

/** A program whose `first` image is 1 is Fortran. */
function nameElement(label: SegmentLabel | undefined, offset: number, first: number): string {
  if (label === undefined) return `byte ${offset} of the memory`;
  const { name, start, size, extents, lower, members } = label;
  let rest = Math.floor((offset - start) / size);
  const index = extents
    .toReversed()
    .map((extent) => {
      const inner = rest % extent;
      rest = (rest - inner) / extent;
      return inner;
    })
    .reverse();
  if (lower)
    return index.length === 0
      ? name
      : `${name}(${index
          .map((k, axis) => k + lower[axis])
          .reverse()
          .join(", ")})`;
  if (members) {
    const within = (offset - start) % size;
    const member = members.findLast((it) => it.start <= within);
    return name + index.map((k) => `[${k}]`).join("") + (member ? `.${nameElement(member, within, first)}` : "");
  }
  if (extents.length === 0 && size === 1)
    return `byte ${start === 0 ? `0x${offset.toString(16)}` : offset - start} of ${name}`;
  return first === 1 ? name : `element [${index.join(", ")}] of ${name}`;
}
