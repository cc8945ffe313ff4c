import type { Handler } from "../../core/workflows/index.js";
import { checkingTool, type Validation } from "../shared/findings.js";
import type { Section } from "../shared/parts.js";
import { REVIEW_HANDLERS, reviewWorkflow, toReview } from "../shared/review.js";
import { wholeReader } from "../shared/whole-output.js";
import { writtenPaths } from "../shared/written.js";
import type { Kit, Vertical } from "../vertical.js";
import { CHECKERS } from "./checkers.js";

const REVIEW = /* @__PURE__ */ reviewWorkflow(
  "{ id: configs, type: compute, tools: [validate_config, read_file], timeout: 3600 }",
  "Review these files, which build and ship the project. Name each fault with its file, and say how to mend it.",
  "read_file, list_files, search, inspect_pipeline",
);

const WORKFLOWS = `
workflows:
  review:${REVIEW}

  write:
    metadata: { arguments: [{ name: request, required: true }] }
    nodes:
      - id: written
        goal: "{request}{% if validation %}\\n\\nThe validators found this. Mend it:\\n{{validation.findings}}{% endif %}"
        timeout: 1800
        next: validation
      - { id: validation, type: compute, handler: validate_written, tools: [validate_config], timeout: 300, next: count }
      - id: count
        type: transform
        transform: "attempts += 1; valid = validation.checked > 0 and not validation.problems and not validation.unchecked"
        next: outcome
      - id: outcome
        type: condition
        condition: "validation.problems > 0 and attempts < 3"
        branches: { true: written, false: __end__ }
`;

const handlers = (kit: Kit): Record<string, Handler> => ({
  ...REVIEW_HANDLERS,

  async configs({ callTool }, ctx) {
    const validation = (await callTool("validate_config")) as unknown as Validation;
    const gaps = validation.unchecked.map((line) => `Not validated: ${line}`);
    const [read, sections] = [wholeReader(kit, ctx), [] as Section[]];
    for (const path of validation.files) {
      const { text, problem } = await read("read_file", { path });
      const found = validation.findings.filter((line) => line.startsWith(`${path}:`));
      if (text === undefined) gaps.push(`Not read: ${path}: ${problem}`);
      else sections.push({ title: path, text });
      if (found.length) sections.push({ title: `What validators found in ${path}`, text: found.join("\n") });
    }
    return { validation, ...(await toReview(kit, ctx, sections, gaps)) };
  },

  async validate_written({ state, callTool }, ctx) {
    const files = await writtenPaths(ctx);
    if (!files.length) throw new Error(`No file was written. The model said: ${state.written}`);
    const all: Validation[] = [];
    for (const path of files)
      all.push((await callTool("validate_config", { path })) as unknown as Validation);
    const findings = all.flatMap(({ findings }) => findings);
    const unchecked = all.flatMap(({ unchecked }) => unchecked);
    const checked = all.filter(({ checked }) => checked).length;
    return { checked, problems: findings.length, findings, unchecked, files };
  },
});

/** The vertical that reviews, writes and validates Dockerfiles, Compose files and CI pipelines. */
export const devops: Vertical = {
  name: "devops",
  description: "Review and write Dockerfiles, Compose files and CI pipelines",
  prompt:
    "You look after how this project is built and shipped. Pin versions, keep secrets out of files, and run nothing as root that need not be.",
  tools: ["read_file", "list_files", "search", "write_file", "edit_file", "inspect_pipeline"],
  ownTools: (kit) => [
    checkingTool(
      kit,
      "validate_config",
      "Validate the Dockerfiles, Compose files and GitHub workflows at or under path.",
      CHECKERS,
    ),
  ],
  stages: [
    { name: "Look", goal: "see how the project is built" },
    { name: "Write", goal: "create or change the file" },
    { name: "Validate", goal: "call validate_config, and mend what it finds" },
  ],
  workflows: WORKFLOWS,
  handlers,
  cases: [
    {
      id: "typo",
      input: "Which instruction in the Dockerfile is misspelt?",
      expected: "COPPY",
      files: { Dockerfile: "FROM node:22\nCOPPY . .\n" },
    },
    {
      id: "port",
      input: "Which host port does compose.yaml publish?",
      expected: 8080,
      files: { "compose.yaml": 'services:\n  web:\n    image: nginx:1\n    ports: ["8080:80"]\n' },
    },
    {
      id: "tag",
      input: "Which tag does the base image in the Dockerfile have?",
      expected: "latest",
      files: { Dockerfile: "FROM python:latest\n" },
    },
  ],
};
