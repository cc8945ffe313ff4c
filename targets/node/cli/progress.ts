import { stopwatch } from "../../../src/core/time.js";
import type { PullOptions } from "../models/index.js";
import { formatSize } from "../models/progress.js";
import { stopSignal } from "./signals.js";
import { note, status } from "./terminal.js";

const BAR_WIDTH = 20;

/** Returns a function that shows progress as a bar or, in a log, as a line for each tenth. `whole` names the total. */
export function progressBar(): (label: string, done: number, total: number, whole: string) => void {
  let logged = "";
  return (label, done, total, whole) => {
    const share = total ? Math.min(done / total, 1) : 1;
    const text = `${Math.floor(share * 100)}% of ${whole}  ${label}`;
    const bar = "█".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
    const tenth = `${label} ${Math.floor(share * 10)}`;
    if ((share < 1 && status(`${bar} ${text}`)) || tenth === logged) return;
    logged = tenth;
    note(text, "dim");
  };
}

/** Shows a download. */
export function shownProgress(): PullOptions {
  const bar = progressBar();
  return {
    signal: stopSignal(),
    onNotice: (line) => note(line),
    onProgress: ({ label, done, total }) => bar(label, done, total, formatSize(total)),
  };
}

/** Returns a function that shows how far work of unknown length has come: in place or, in a log, every 2 s. */
export function progressCount(): (text: string) => void {
  let [sinceShown, sinceLogged] = [stopwatch(), stopwatch()];
  return (text) => {
    if (sinceShown() < 100) return;
    sinceShown = stopwatch();
    if (status(text) || sinceLogged() < 2000) return;
    sinceLogged = stopwatch();
    note(text, "dim");
  };
}
