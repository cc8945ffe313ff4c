import { Cron } from "croner";
import { invalidArgument, messageOf } from "../../errors.js";

const UNIT_SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const INTERVAL = /^(\d+(?:\.\d+)?) *(|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)$/;

/** When a schedule is due. The keys are those of a workflow's `schedule:` block. */
export interface Timing {
  /** A cron pattern: five fields, six with seconds first, or a name such as `@daily`. */
  cron?: string;
  /** In place of `cron`: seconds, or a text such as `15m`, `2h` or `1d`. */
  interval?: number | string;
  /** An IANA time zone, such as "Europe/Oslo". The default is UTC. */
  timezone?: string;
  /** No run is due before this date or time, in ISO 8601. With no offset it is in `timezone`. */
  start_date?: string;
  /** No run is due after this date or time. A date with no time includes that day. */
  end_date?: string;
}

/** Times are milliseconds since 1970. */
export interface Timetable {
  start?: number;
  /** The first due time after `time`, or `Infinity`. */
  after(time: number): number;
}

export function timetableOf({ cron, interval, timezone = "UTC", start_date, end_date }: Timing): Timetable {
  if ((cron === undefined) === (interval === undefined)) {
    throw invalidArgument('A schedule needs either "cron" or "interval".');
  }
  explained(
    `The timezone "${timezone}" is unknown`,
    () => new Intl.DateTimeFormat("en", { timeZone: timezone }),
  );
  const instant = (date: string, time: string) =>
    explained(`"${date}" is not a date such as 2030-01-31`, () => {
      if (!/^\d{4}-\d\d-\d\d([T ]\d\d:|$)/.test(date)) throw new Error("write the year first");
      const written = date.includes(":") ? date.replace(" ", "T") : `${date}T${time}`;
      return (new Cron(written, { timezone }).getOnce() as Date).getTime();
    });
  const start = start_date === undefined ? undefined : instant(start_date, "00:00:00");
  const end = end_date === undefined ? Infinity : instant(end_date, "23:59:59");
  const next = cron === undefined ? everyInterval(String(interval), start ?? 0) : byCron(cron, timezone);
  return {
    start,
    after(time) {
      const due = next(Math.max(time, (start ?? 0) - 1));
      return due > end ? Infinity : due;
    },
  };
}

function byCron(pattern: string, timezone: string): (time: number) => number {
  const cron = explained(`The cron "${pattern}" is wrong`, () => {
    const cron = new Cron(pattern, { timezone });
    if (cron.getOnce() || !cron.nextRun(new Date(0))) throw new Error("it names no recurring time");
    return cron;
  });
  return (time) => cron.nextRun(new Date(time))?.getTime() ?? Infinity;
}

function everyInterval(interval: string, origin: number): (time: number) => number {
  const [, amount, unit = ""] = INTERVAL.exec(interval.trim().toLowerCase()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_SECONDS[unit.charAt(0)] as number) * 1000);
  if (!(ms >= 1000))
    throw invalidArgument(`The interval "${interval}" must be 1 s or more, such as 90, 15m or 2h.`);
  return (time) => origin + (Math.floor((time - origin) / ms) + 1) * ms;
}

function explained<T>(fault: string, make: () => T): T {
  try {
    return make();
  } catch (error) {
    throw invalidArgument(`${fault} (${messageOf(error)}).`);
  }
}

/** The last due time from `first`, which is one, up to `now`. It bisects, as years may have been missed. */
export function latestDue(timetable: Timetable, first: number, now: number): number {
  let latest = first;
  for (let bound = now; timetable.after(latest) <= bound; ) {
    const middle = Math.floor((latest + bound) / 2);
    const due = timetable.after(middle);
    if (due <= bound) latest = due;
    else bound = middle;
  }
  return latest;
}
