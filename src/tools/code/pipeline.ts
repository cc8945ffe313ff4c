import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { messageOf } from "../../core/errors.js";
import { isPlainObject } from "../../core/json.js";
import type { Files } from "../../core/ports/files.js";
import { shorten } from "../excerpt.js";
import { textFilesIn } from "../files/sources.js";
import { textAt } from "../files/text-file.js";
import { fitted, workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";

const CONFIGS = ".github/workflows/*.yml\n.github/workflows/*.yaml\n/.gitlab-ci.yml\n.circleci/config.yml";
const COVERAGE = ["coverage/lcov.info", "lcov.info", "coverage.xml", "coverage/cobertura-coverage.xml"];
const LEAST_COVERED_SHOWN = 10;

type Fields = Record<string, unknown>;
type Covered = { path: string; hit: number; lines: number };

export function pipelineTool(options: WorkspaceOptions): Tool {
  return workspaceTool(options, {
    name: "inspect_pipeline",
    description: "Summarise the CI jobs and the latest coverage report.",
    input: v.object({}),
    effects: ["read"],
    async execute(_, bench) {
      const { parse } = await import("yaml");
      const lines: string[] = [];
      for await (const { path, text } of textFilesIn(bench, ".", CONFIGS)) {
        try {
          lines.push(...describe(path, parse(text, { merge: true, logLevel: "error" })));
        } catch (error) {
          lines.push(`${path} is not valid: ${messageOf(error).split("\n")[0]}`);
        }
      }
      if (!lines.length) lines.push("No configuration for GitHub Actions, GitLab CI or CircleCI.");
      return fitted([...(await coverageIn(bench.files)), ...lines].join("\n"), bench, "Read the files.");
    },
  });
}

const namesIn = (value: unknown) =>
  (isPlainObject(value) ? Object.keys(value) : [value ?? []].flat()).join(", ");

function describe(path: string, config: Fields): string[] {
  // In GitLab's file the jobs stand at the top, beside its settings.
  const jobs = Object.entries((config.jobs ?? config) as Record<string, Fields>).filter(
    ([, job]) => job?.steps ?? job?.script ?? job?.uses,
  );
  return [
    `${path}${config.on ? `, on ${namesIn(config.on)}` : ""}`,
    ...jobs.flatMap(([name, { steps, script, uses, needs }]) => [
      ` ${name}${needs ? `, after ${namesIn(needs)}` : ""}`,
      ...[steps ?? script ?? uses].flat().map(
        (step) =>
          `  - ${shorten(
            stepOf(step)
              .trim()
              .replace(/\s*\n\s*/g, "; "),
            100,
          )}`,
      ),
    ]),
  ];
}

function stepOf(step: unknown): string {
  return isPlainObject(step) ? stepOf(step.run ?? step.uses ?? step.command ?? namesIn(step)) : String(step);
}

async function coverageIn(files: Files): Promise<string[]> {
  for (const path of COVERAGE) {
    const text = await textAt(files, path);
    if (text === undefined) continue;
    const covered = path.endsWith(".xml")
      ? countLines(text.split(/<class\s/), /filename="([^"]*)"/, /<line\s[^>]*?hits="(\d+)"/g)
      : countLines(text.split("end_of_record"), /^SF:(.*)/m, /^DA:\d+,(\d+)/gm);
    const sum = (field: "hit" | "lines") => covered.reduce((total, file) => total + file[field], 0);
    const percent = (hit: number, lines: number) => `${Math.floor((100 * hit) / (lines || 1))}%`;
    const least = covered
      .filter(({ hit, lines }) => hit < lines)
      .sort((a, b) => a.hit / a.lines - b.hit / b.lines);
    return [
      `${path}: ${percent(sum("hit"), sum("lines"))} of ${sum("lines")} lines are covered.`,
      ...least.slice(0, LEAST_COVERED_SHOWN).map((file) => ` ${percent(file.hit, file.lines)} ${file.path}`),
    ];
  }
  return ["No coverage report."];
}

function countLines(records: readonly string[], name: RegExp, line: RegExp): Covered[] {
  return records.flatMap((record) => {
    // Cobertura lists a method's lines once more under its class.
    const own = record.slice(Math.max(record.indexOf("</methods>"), 0));
    const hits = Array.from(own.matchAll(line), ([, count]) => Number(count));
    const path = name.exec(record)?.[1]?.trim();
    return path && hits.length ? [{ path, hit: hits.filter(Boolean).length, lines: hits.length }] : [];
  });
}
