import { realpathSync } from "node:fs";
import { join } from "node:path";
import { VictorError } from "../../../src/core/errors.js";
import { getOrCreate } from "../../../src/core/get-or-create.js";
import type { ShellOptions } from "../../../src/core/ports/shell.js";
import { gitFolderOf, History, type RunBare, settingsWithoutPasswords } from "./history.js";
import { Scanner } from "./scan.js";
import { isWithin, type View } from "./view.js";

/** Bubblewrap takes 9,000 arguments, and needs three for each path. */
const MAX_COVERED = 2500;

export interface Limited {
  view: View;
  /** Whether git's objects are hidden, because a hidden file is among them. */
  hidesHistory: boolean;
}

/** Returns a function that narrows a view of the workspace at `root` to a command's limits. */
export function limiterOf(root: string, runBare: RunBare) {
  const scanner = new Scanner(root);
  const histories = new Map<string, History>();

  return async (view: View, { limits = [], needsHistory }: ShellOptions): Promise<Limited> => {
    if (!limits.length) return { view, hidesHistory: false };
    const { hidden, readOnly, pinned, repositories } = await scanner.covered(limits);
    const isShown = (path: string) =>
      [...view.read, ...view.write].some((folder) => isWithin(folder, path)) &&
      ![...view.hidden, ...hidden].some((other) => isWithin(other, path));

    const objects = new Set<string>();
    const replaced = new Map<string, string>();
    for (const top of needsHistory ? [] : repositories) {
      const folder = gitFolderOf(join(root, top));
      if (!isShown(folder.common)) continue;
      for (const [path, copy] of settingsWithoutPasswords(folder))
        if (isShown(path)) replaced.set(path, copy);
      if (await getOrCreate(histories, top, () => new History(top, runBare)).holds(folder, limits))
        objects.add(realpathSync(join(folder.common, "objects")));
    }
    if (hidden.length + readOnly.length + pinned.length > MAX_COVERED) {
      const advice = "Name their folders in the path rules, or allow some with secretFiles.";
      const problem = `A sandbox can hide or protect ${MAX_COVERED} paths, and there are more.`;
      throw new VictorError("sandbox_unavailable", `${problem} ${advice}`);
    }
    const isInView = (path: string) => !view.hidden.some((folder) => isWithin(folder, path));
    return {
      hidesHistory: objects.size > 0,
      view: {
        ...view,
        write: [...new Set([...view.write, ...pinned])].sort(),
        fixed: [...view.fixed, ...readOnly].sort(),
        hidden: [...view.hidden, ...hidden.filter(isInView), ...[...objects].filter(isShown)],
        replaced: [...replaced],
      },
    };
  };
}
