// Local time, as the variable TZ gives it: by the name of a zone, or by a rule in POSIX's form.

export interface LocalTime {
  /** Seconds east of UTC. */
  readonly offset: number;
  /** The offset in the other half of the year. It is the lesser of the two in summer. */
  readonly otherOffset: number;
  readonly abbreviation: string;
}

type Zone = (seconds: number) => LocalTime;

const DAY = 86_400;
const NAME = String.raw`([A-Za-z]{3,}|<[-+\w]+>)`;
const TIME = String.raw`([-+]?\d+(?::\d+){0,2})`;
const CHANGE = String.raw`,(J?\d+|M\d+\.\d\.\d)(?:/${TIME})?`;
const RULE = new RegExp(`^${NAME}${TIME}(?:${NAME}${TIME}?(?:${CHANGE}${CHANGE})?)?$`);

const zones = new Map<string | undefined, Zone>();

/** Without `tz` it is the platform's zone. As in the C library, what names no zone means UTC. */
export function localTime(tz: string | undefined, seconds: number): LocalTime {
  if (!zones.has(tz)) {
    const rule = RULE.exec(tz ?? "");
    zones.set(tz, rule === null ? namedZone(tz?.replace(/^:|^.*\/zoneinfo\//, "")) : zoneOfRule(rule));
  }
  return zones.get(tz)!(seconds);
}

function secondsOf(time: string): number {
  const [hours, minutes = 0, seconds = 0] = time.replace(/^[-+]/, "").split(":").map(Number);
  return (time.startsWith("-") ? -1 : 1) * (3600 * hours + 60 * minutes + seconds);
}

const yearOf = (seconds: number): number => new Date(1000 * seconds).getUTCFullYear();

function namedZone(name: string | undefined): Zone {
  const timeZone = name === "/etc/localtime" ? undefined : name;
  const reader = (locale: string, timeZoneName: "longOffset" | "short") => {
    const format = new Intl.DateTimeFormat(locale, { timeZone, timeZoneName });
    return (seconds: number) => format.formatToParts(1000 * seconds).find(({ type }) => type === "timeZoneName")!.value;
  };
  try {
    const offsetText = reader("en-US", "longOffset");
    const offsetAt = (seconds: number): number => secondsOf(offsetText(seconds).slice("GMT".length) || "0");
    // Each locale has abbreviations for its own part of the world.
    const names = ["en-US", "en-GB", "en-AU", "en-IN"].map((locale) => reader(locale, "short"));
    return (seconds) => {
      const offset = offsetAt(seconds);
      const halves = [0, 6].map((month) => offsetAt(Date.UTC(yearOf(seconds), month) / 1000));
      const letters = names.map((read) => read(seconds)).find((text) => /^[A-Z]+$/.test(text));
      const abbreviation = letters ?? offsetText(seconds).replace(/GMT|:00|:/g, "");
      return { offset, otherOffset: halves.find((half) => half !== offset) ?? offset, abbreviation };
    };
  } catch {
    return () => ({ offset: 0, otherOffset: 0, abbreviation: "UTC" });
  }
}

/** A rule counts its offsets westwards. One without dates has those of the United States. */
function zoneOfRule([, winterName, west, summerName, summerWest, ...changes]: RegExpExecArray): Zone {
  const [first = "M3.2.0", firstTime = "2", last = "M11.1.0", lastTime = "2"] = changes;
  const winter = 0 - secondsOf(west);
  const summer = summerName === undefined ? winter : summerWest ? 0 - secondsOf(summerWest) : winter + 3600;
  return (seconds) => {
    const year = yearOf(seconds + winter);
    const start = startOfDay(first, year) + secondsOf(firstTime) - winter;
    const end = startOfDay(last, year) + secondsOf(lastTime) - summer;
    const inSummer = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    const [offset, otherOffset, name] =
      inSummer && summerName ? [summer, winter, summerName] : [winter, summer, winterName];
    return { offset, otherOffset, abbreviation: name.replace(/[<>]/g, "") };
  };
}

/** `Mm.w.d` is weekday d of week w of month m, where week 5 is the last. `Jn` never counts 29 February. */
function startOfDay(day: string, year: number): number {
  const at = (month: number, date: number): number => Date.UTC(year, month, date) / 1000;
  const [number, week, weekday] = day.replace(/^[JM]/, "").split(".").map(Number);
  if (day.startsWith("J")) return number < 60 ? at(0, number) : at(2, number - 59);
  if (!day.startsWith("M")) return at(0, number + 1);
  const first = at(number - 1, 1);
  const found = first + DAY * (((weekday - new Date(1000 * first).getUTCDay() + 7) % 7) + 7 * (week - 1));
  return found < at(number, 1) ? found : found - 7 * DAY;
}
