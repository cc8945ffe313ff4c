import { VictorError } from "../../core/errors.js";
import type { Files } from "../../core/ports/files.js";
import { diffOf } from "../files/change.js";
import { type Git, NOTHING_TO_COMMIT, type Sift } from "./git.js";
import { gitFileSystem } from "./portable-fs.js";

const COMMANDS = [
  "add",
  "branch",
  "checkout",
  "commit",
  "currentBranch",
  "init",
  "listBranches",
  "log",
  "readBlob",
  "remove",
  "statusMatrix",
  "walk",
  "STAGE",
  "TREE",
] as const;

/** The module `isomorphic-git`. */
export type IsomorphicGit = Record<(typeof COMMANDS)[number], (options: never) => unknown>;

/** A file's path, and whether HEAD, the workspace and the index have it. Equal numbers mean equal contents. */
type Row = [path: string, head: number, work: number, index: number];
type Logged = { oid: string; commit: { message: string; author: { name: string; timestamp: number } } };
type Walked = { type(): Promise<string>; oid(): Promise<string> } | null;

const SHORT_ID = 7;

/** Git with no program, over any `Files`. It knows no links, hooks, filters or remotes. */
export function portableGit(library: IsomorphicGit, files: Files, sift: Sift): Git {
  const repository = { fs: gitFileSystem(files), dir: "/", cache: {} };
  const git = async <T>(command: keyof IsomorphicGit, options?: object) => {
    if (command !== "init" && !(await files.stat(".git")))
      throw new VictorError("command_failed", "This is not a git repository. Make one with init.");
    return library[command]({ ...repository, ...options } as never) as T;
  };
  const changedRows = async (paths?: readonly string[]) =>
    (await git<Row[]>("statusMatrix", { filepaths: paths })).filter(([, ...marks]) =>
      marks.some((mark) => mark !== 1),
    );
  async function without(rows: Row[], what: Parameters<Sift>[1]): Promise<Row[]> {
    const except = new Set(
      await sift(
        rows.map(([path]) => path),
        what,
      ),
    );
    return rows.filter(([path]) => !except.has(path));
  }
  const letter = (from: number, to: number) => (from === to ? " " : !from ? "A" : !to ? "D" : "M");

  /** What HEAD or the index holds at a path. */
  async function contentIn(tree: "TREE" | "STAGE", path: string): Promise<Uint8Array | undefined> {
    const map = async (found: string, [entry]: Walked[]) =>
      found === path ? entry?.oid() : found === "." || path.startsWith(`${found}/`) ? undefined : null;
    const [oid] = await git<string[]>("walk", { trees: [library[tree]({} as never)], map });
    return oid ? (await git<{ blob: Uint8Array }>("readBlob", { oid })).blob : undefined;
  }

  return {
    async status() {
      const lines = (await without(await changedRows(), "names")).map(([path, head, work, index]) =>
        head || index ? `${letter(head, index)}${letter(index, work)} ${path}` : `?? ${path}`,
      );
      return [`## ${await git("currentBranch")}`, ...lines].join("\n");
    },
    async diff({ staged, path: only }) {
      const diffs: string[] = [];
      const rows = (await changedRows(only ? [only] : undefined)).filter(([, head, work, index]) =>
        staged ? head !== index : index && index !== work,
      );
      for (const [path, head, work] of await without(rows, "contents")) {
        const indexed = await contentIn("STAGE", path);
        if (staged)
          diffs.push(
            diffOf({ path, before: head ? await contentIn("TREE", path) : undefined, after: indexed }),
          );
        else diffs.push(diffOf({ path, before: indexed, after: work ? await files.read(path) : undefined }));
      }
      return diffs.join("").trimEnd();
    },
    async log({ count, path }) {
      const commits = await git<Logged[]>("log", path ? { filepath: path, force: true } : { depth: count });
      const lines = commits.slice(0, count).map(({ oid, commit: { message, author } }) => {
        const day = new Date(author.timestamp * 1000).toISOString().slice(0, 10);
        return `${oid.slice(0, SHORT_ID)} ${day} ${author.name}: ${message.split("\n")[0]}`;
      });
      return lines.join("\n");
    },
    async branches() {
      const current = await git("currentBranch");
      return (await git<string[]>("listBranches"))
        .map((name) => `${name === current ? "*" : " "} ${name}`)
        .join("\n");
    },
    init: () => git("init", { defaultBranch: "main" }),
    async stage(paths) {
      for (const [filepath, , work] of await without(await changedRows(paths), "contents"))
        await git(work ? "add" : "remove", { filepath });
    },
    async commit(message, author) {
      if ((await changedRows()).every(([, head, , index]) => head === index))
        throw new VictorError("command_failed", NOTHING_TO_COMMIT);
      return (await git<string>("commit", { message, author })).slice(0, SHORT_ID);
    },
    switch: (ref, create) => (create ? git("branch", { ref, checkout: true }) : git("checkout", { ref })),
  };
}
