// The files of `storeFiles()`. A folder is made with its first file, and removed with its last.
import { invalidArgument } from "../../../core/errors.js";
import type { Json } from "../../../core/json.js";
import type { FileInfo } from "../../../core/ports/files.js";
import type { Records } from "../../../core/ports/store.js";
import { noteNamespace } from "../../../core/records/namespaces.js";
import { CONTENT, ENTRY, entriesAlong, FILES, keyOf } from "../../files/store-files.js";
import { type Steps, stepsOf } from "../../files/tree-files.js";
import { isSame } from "../hash.js";
import type { Content, Place, Written } from "./values.js";

const TIME_DIGITS = 15;

const sizeOf = (base64: string) =>
  Math.floor((base64.length * 3) / 4) - (/=*$/.exec(base64.slice(-2))?.[0].length ?? 0);

export function filePlace(records: Records): Place {
  /** The folders that have lost a file, each as a JSON list of its workspace and its path. */
  const thinned = new Set<string>();
  const infoAt = async (space: string, steps: Steps) =>
    (await records.get(FILES + space, ENTRY + keyOf(steps))) as FileInfo | undefined;
  const isEmptyFolder = async (space: string, steps: Steps) =>
    !(await records.list(FILES + space, { prefix: `${ENTRY}${steps.join("/")}//`, limit: 1 })).length;

  /** Of a file and a folder of one name, the folder stays. A file that is in the way of a folder is moved aside. */
  async function makeRoom(space: string, steps: Steps): Promise<boolean> {
    for (let depth = 1; depth < steps.length; depth++) {
      const above = steps.slice(0, depth).join("/");
      const file = await place.read(space, above);
      if (!file) continue;
      const aside = place.copyOf(above, "file", file) as string;
      if ((await place.write(space, aside, undefined, file)) !== "done") return false;
      await place.write(space, above, file, undefined);
    }
    return (await infoAt(space, steps))?.kind !== "directory" || isEmptyFolder(space, steps);
  }

  /** Changes an entry unless a program has written the file since `old` was read. */
  const swapEntry = (space: string, steps: Steps, old: FileInfo | undefined, next: Json | undefined) =>
    records.update(FILES + space, ENTRY + keyOf(steps), (current) => (isSame(current, old) ? next : current));

  const place: Place = {
    kind: "file",
    spaceOf: (namespace) => (namespace.startsWith(FILES) ? namespace.slice(FILES.length) : undefined),

    check(_, path) {
      if (!path || stepsOf(path).join("/") !== path)
        throw invalidArgument(`"${path}" is not the path of a file.`);
    },

    async list(space) {
      const now = Date.now();
      const entries = (await records.list(FILES + space, { prefix: ENTRY })) as unknown as [
        string,
        FileInfo,
      ][];
      const files = entries.filter(([, { kind }]) => kind === "file");
      return new Map(
        files.map(([key, { size, modifiedAt }]) => [
          stepsOf(`./${key.slice(ENTRY.length)}`).join("/"),
          // One that was written in this very millisecond may be written again in it.
          modifiedAt < now ? `${size} ${modifiedAt}` : undefined,
        ]),
      );
    },

    async read(space, path) {
      const steps = path.split("/");
      const info = await infoAt(space, steps);
      if (info?.kind !== "file") return undefined;
      const value = await records.get(FILES + space, CONTENT + keyOf(steps));
      // A crash has cut its removal short.
      if (value === undefined) await swapEntry(space, steps, info, undefined);
      return value === undefined
        ? undefined
        : { value, rank: `${info.modifiedAt}`.padStart(TIME_DIGITS, "0") };
    },

    async write(space, path, old, next): Promise<Written> {
      const [namespace, steps] = [FILES + space, path.split("/")];
      if (next && !(await makeRoom(space, steps))) return "blocked";
      await noteNamespace(records, namespace);
      const [info, key] = [await infoAt(space, steps), CONTENT + keyOf(steps)];
      // Content with no entry is what a crash has left.
      const left = old ? undefined : await records.get(namespace, key);
      const expected = old?.value ?? ((await infoAt(space, steps))?.kind === "file" ? undefined : left);
      const stored = await records.update(namespace, key, (current) =>
        current === expected ? next?.value : current,
      );
      if (stored !== next?.value) return "changed";

      const entries = next ? entriesOf(steps, next) : new Map<string, Json>();
      const entry = entries.get(ENTRY + keyOf(steps));
      entries.delete(ENTRY + keyOf(steps));
      await records.write(namespace, entries);
      await swapEntry(space, steps, info, entry);
      if (!next) thinned.add(JSON.stringify([space, ...steps.slice(0, -1)]));
      return "done";
    },

    async finish() {
      for (const own of thinned) {
        const [space = "", ...steps] = JSON.parse(own) as string[];
        for (; steps.length && (await isEmptyFolder(space, steps)); steps.pop())
          await records.update(FILES + space, ENTRY + keyOf(steps), (entry) =>
            (entry as FileInfo | undefined)?.kind === "file" ? entry : undefined,
          );
      }
      thinned.clear();
    },

    copyOf: (path, tag) =>
      path.replace(/(?<=[^/])(\.[^./]*)?$/, (extension) => ` (conflict ${tag})${extension}`),
  };
  return place;
}

const entriesOf = (steps: Steps, { value, rank }: Content) =>
  entriesAlong(steps, Number(rank) || 0, sizeOf(`${value}`));
