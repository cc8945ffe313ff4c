import ignore from "ignore";
import { onlyReads } from "../../agent/tool.js";
import { invalidArgument, VictorError } from "../../errors.js";
import { isPlainObject } from "../../json.js";
import type { Files } from "../../ports/files.js";
import { ASK, DENY, type Rule } from "../rule.js";

/** Each is a list of patterns, written as in a .gitignore. Letter case is ignored, as some file systems ignore it. */
export interface PathRules {
  /** Neither read, listed, searched nor changed. */
  deny?: readonly string[];
  /** Not changed. */
  readOnly?: readonly string[];
  /** Changed only with approval. */
  ask?: readonly string[];
}

const PATH_FIELDS = /^(?:paths?|files?|from|to|database|\w+(?:_path|Path))$/;
type Matcher = (path: string) => boolean;

/**
 * Judges the paths in a call's arguments. A tool that declares its ports also gets `Files` that keep to the rules,
 * so they hold through links, searches and patches. They do not bind what a shell command does.
 */
export function pathRules(rules: PathRules): Rule {
  const [isHidden, isReadOnly, isAsked] = [
    matcherOf(rules.deny),
    matcherOf(rules.readOnly),
    matcherOf(rules.ask),
  ];
  return {
    name: "pathRules",
    async toolCall({ tool, args, ports }) {
      const named = await spellingsOf(pathsIn(args), ports?.files);
      const hidden = named.find(isHidden);
      if (hidden) return { decision: DENY, reason: `"${hidden}" is off limits.` };
      const asked = !onlyReads(tool) && named.find(isAsked);
      const fixed = !onlyReads(tool) && !ports?.files && named.find(isReadOnly);
      if (fixed) return { decision: DENY, reason: `"${fixed}" may not be changed.` };

      // A file that needs approval and was not named, as in a patch, has had none.
      const isFixed = (path: string) => isReadOnly(path) || (isAsked(path) && !named.includes(path));
      const bound = ports?.files ? { ...ports, files: restricted(ports.files, isHidden, isFixed) } : ports;
      return { ports: bound, ...(asked && { decision: ASK, reason: `Changing "${asked}" needs approval.` }) };
    },
  };
}

function matcherOf(patterns: readonly string[] = []): Matcher {
  if (!Array.isArray(patterns)) throw invalidArgument('List the paths, as in [".env", "secrets/"].');
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  return (path) => !!path && path !== "." && (rules.ignores(path) || rules.ignores(`${path}/`));
}

function pathsIn(value: unknown, isPath = false): string[] {
  if (typeof value === "string") return isPath ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, isPath));
  if (!isPlainObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => pathsIn(item, PATH_FIELDS.test(key)));
}

/** Each path with no "." or ".." in it, and also where it really leads, if the tool has files to ask. */
async function spellingsOf(paths: readonly string[], files: Files | undefined): Promise<string[]> {
  const real = await Promise.all(paths.map((path) => files?.resolve(path).catch(() => undefined)));
  return [...paths.map(normalised), ...real.flatMap((path) => path ?? [])];
}

function normalised(path: string): string {
  const names: string[] = [];
  for (const name of path.split(/[/\\]/)) {
    if (name === "..") names.pop();
    else if (name && name !== ".") names.push(name);
  }
  return names.join("/");
}

function restricted(files: Files, isHidden: Matcher, isFixed: Matcher): Files {
  const spell = async (path: string) => [normalised(path), await files.resolve(path)];
  const readable = async (path: string) => {
    if ((await spell(path)).some(isHidden))
      throw new VictorError("protected_path", `"${path}" is off limits.`);
    return path;
  };
  const writable = async (path: string) => {
    if ((await spell(await readable(path))).some(isFixed))
      throw new VictorError("protected_path", `"${path}" may not be changed by this call.`);
    return path;
  };
  const removable = async (path: string) => {
    const inside =
      (await files.stat(await writable(path)))?.kind === "directory" ? await files.list(path) : [];
    for (const { name, link } of inside) await (link ? writable : removable)(`${path}/${name}`);
    return path;
  };
  return {
    resolve: async (path) => files.resolve(await readable(path)),
    read: async (path) => files.read(await readable(path)),
    stat: async (path) => files.stat(await readable(path)),
    async list(path) {
      const folder = await files.resolve(await readable(path));
      return (await files.list(path)).filter(({ name }) => !isHidden(normalised(`${folder}/${name}`)));
    },
    write: async (path, data, options) => files.write(await writable(path), data, options),
    makeDirectory: async (path) => files.makeDirectory(await writable(path)),
    remove: async (path) => files.remove(await removable(path)),
  };
}
