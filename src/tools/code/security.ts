import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { SECRET_PATTERNS } from "../../core/policy/rules/secrets.js";
import { textFilesIn } from "../files/sources.js";
import { linesOf } from "../files/text-file.js";
import { counted, fitted, maybeText, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";

const SEVERITIES = ["high", "medium", "low"] as const;
/** A longer line is minified, and past its start only secrets of a known shape are looked for. */
const MAX_LINE_CHARS = 2000;
const CODE = /\.(?:[cm]?[jt]sx?|py|rb|php|go|java|cs|rs|sh|ya?ml)$|Dockerfile$/;
const SETTINGS = /\.(?:env|ya?ml|ini|cfg|conf|properties)\b|Dockerfile$/;

type Check = readonly [severity: (typeof SEVERITIES)[number], problem: string, pattern: RegExp];

const PASSWORD = /(?:password|passwd|secret|(?:api|secret|access)[_-]?key)["']?\s*[:=]\s*/.source;
const VALUE = /[^"'\s$<{]{8,}/.source;
const QUOTED_PASSWORD: Check = [
  "medium",
  "a password is in the source",
  new RegExp(`${PASSWORD}["']${VALUE}["']`, "i"),
];
/** In code, a value with no quotes is a variable. */
const BARE_PASSWORD: Check = [
  "medium",
  "a password is in the settings",
  new RegExp(`${PASSWORD}${VALUE}\\s*$`, "i"),
];

const RISKS: readonly Check[] = [
  ["high", "text is run as code", /(?<![\w.])eval\s*\((?!\s*["'][^"']*["']\s*\))|\bnew Function\s*\(/],
  [
    "high",
    "a shell line is built from text",
    /\bshell\s*=\s*True|\bos\.system\s*\(|\bexec(?:Sync)?\s*\(\s*(?:`[^`]*\$\{|["'][^"']*["']\s*\+)/,
  ],
  [
    "high",
    "SQL is built from text",
    /\b(?:execute|query)\w*\s*\(\s*(?:f["'].*\{|`[^`]*\$\{|"[^"]*"\s*[+%]|'[^']*'\s*[+%])/,
  ],
  [
    "high",
    "untrusted data may be deserialised",
    /\b(?:pickle|marshal)\.loads?\s*\(|\byaml\.load\s*\((?!.*Safe)|\bunserialize\s*\(/,
  ],
  [
    "high",
    "certificates are not checked",
    /verify\s*=\s*False|rejectUnauthorized\s*:\s*false|InsecureSkipVerify\s*:\s*true/,
  ],
  [
    "medium",
    "text may become markup",
    /\.innerHTML\s*\+?=(?!=)|dangerouslySetInnerHTML|\bdocument\.write\s*\(/,
  ],
  ["medium", "a download is piped to a shell", /\b(?:curl|wget)\b[^|]*\|\s*(?:sudo\s+)?(?:ba)?sh\b/],
  ["low", "a weak hash is used", /\bhashlib\.(?:md5|sha1)\b|createHash\(\s*["'](?:md5|sha1)["']/],
];

const firstFound = (checks: readonly Check[], text: string) =>
  checks.find(([, , pattern]) => pattern.test(text));

export function securityTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "scan_security",
    description: "Look for secrets and risky patterns in the code.",
    input: v.object({ path: maybeText(), severity: v.optional(v.picklist(SEVERITIES)) }),
    effects: ["read"],
    async execute({ path = ".", severity = "low" }, bench) {
      const secrets = Object.entries(SECRET_PATTERNS).map(
        ([kind, pattern]): Check => ["high", `a secret (${kind})`, pattern],
      );
      const wanted = SEVERITIES.slice(0, SEVERITIES.indexOf(severity) + 1);
      const findings: string[][] = wanted.map(() => []);
      for await (const file of textFilesIn({ ...bench, ...bench.withSecrets }, path)) {
        const checks = [
          ...(CODE.test(file.path) ? RISKS : []),
          ...(SETTINGS.test(file.path) ? [BARE_PASSWORD] : []),
          QUOTED_PASSWORD,
        ];
        for (const [index, line] of linesOf(file.text).entries()) {
          const [level, problem] =
            firstFound(secrets, line) ?? firstFound(checks, line.slice(0, MAX_LINE_CHARS)) ?? [];
          // The line is left out, since it may hold the secret.
          if (level) findings[wanted.indexOf(level)]?.push(`${level}: ${file.path}:${index + 1}: ${problem}`);
        }
      }
      const all = findings.flat();
      const summary = `${counted(all.length, "finding")}. These are patterns, so read each, and none does not mean safe. Files that git ignores, or that are not UTF-8, were left out.`;
      return fitted([summary, ...all].join("\n"), bench, "Narrow the path or raise the severity.");
    },
  });
}
