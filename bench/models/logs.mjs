import { seeded } from "./fixtures.mjs";

const JOBS = ["backup", "import", "billing", "cleanup", "export", "indexing", "mailing", "report"];
const NOTES = [
  "with nothing to report",
  "after a short wait for the disk",
  "on the second worker",
  "ahead of its schedule",
];

/** A log that depends only on its path. Its first line names the job that failed. */
export function logFile(path, lines) {
  const random = seeded([...path].reduce((sum, char) => sum * 7 + char.codePointAt(0), 1) % 1e6);
  const line = () =>
    `The ${random.pick(JOBS)} job finished ${random.pick(NOTES)} and handled ${random.below(900)} records.`;
  return [`The ${random.pick(JOBS)} job failed.`, ...Array.from({ length: lines }, line)].join("\n");
}
