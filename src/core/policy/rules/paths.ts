import { limitedPorts, normalisedPath, pathMatcher } from "../../agent/path-limits.js";
import { effectsOf, onlyReads } from "../../agent/tool.js";
import { isPlainObject } from "../../json.js";
import { checkOptions } from "../../options.js";
import type { Files } from "../../ports/files.js";
import { ASK, DENY, type Rule } from "../rule.js";

/**
 * Says which files `pathRules()` protects. Each is a list of patterns, written as in a .gitignore. Letter
 * case is ignored, as some file systems ignore it.
 */
export interface PathRules {
  /** Paths that may not be read, listed, searched or changed. */
  deny?: readonly string[];
  /** Paths that may be read but not changed. */
  readOnly?: readonly string[];
  /** Paths that may be changed only with a person's approval. */
  ask?: readonly string[];
}

const PATH_FIELDS = /^(?:paths?|files?|from|to|database|\w+(?:_path|Path))$/;

/**
 * A policy rule that protects files, by judging the paths in a call's arguments. A tool that declares its
 * `ports` also gets files and a shell that keep to the rules, so they hold through links, searches, patches
 * and commands. A command that no sandbox confines needs approval.
 */
export function pathRules(rules: PathRules): Rule {
  checkOptions("pathRules()", rules, ["deny", "readOnly", "ask"]);
  const isHidden = pathMatcher(rules.deny);
  const isReadOnly = pathMatcher(rules.readOnly);
  const isAsked = pathMatcher(rules.ask);
  return {
    name: "pathRules",
    async toolCall({ tool, args, ports }) {
      const named = await spellingsOf(pathsIn(args), ports?.files);
      const hidden = named.find(isHidden);
      if (hidden) return { decision: DENY, reason: `"${hidden}" is off limits.` };
      const fixed = !onlyReads(tool) && !ports?.files && named.find(isReadOnly);
      if (fixed) return { decision: DENY, reason: `"${fixed}" may not be changed.` };

      // A file that needs approval and was not named, as in a patch, has had none.
      const isFixed = (path: string) => isReadOnly(path) || (isAsked(path) && !named.includes(path));
      const limited = ports && limitedPorts(ports, { isHidden, isReadOnly: isFixed });
      const asked = !onlyReads(tool) && named.find(isAsked);
      if (asked) return { ports: limited, decision: ASK, reason: `Changing "${asked}" needs approval.` };
      if (effectsOf(tool).includes("exec") && ports?.shell && !ports.shell.confined)
        return { ports: limited, decision: ASK, reason: "No sandbox holds this command to the path rules." };
      return { ports: limited };
    },
  };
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
  return [...paths.map(normalisedPath), ...real.flatMap((path) => path ?? [])];
}
