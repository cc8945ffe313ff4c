import { checkingTool } from "../shared/findings.js";
import type { Vertical } from "../vertical.js";
import { CHECKERS } from "./checkers.js";

const WORKFLOWS = `
workflows:
  review:
    nodes:
      - { id: validation, type: compute, tools: [validate_config], timeout: 300 }
      - id: review
        goal: "Review this project's Dockerfiles, Compose files and CI pipelines. Say how to mend each finding, and what was not checked.\\n\\n{validation}"
        allowed_tools: [read_file, list_files, search, inspect_pipeline]

  write:
    metadata: { arguments: [{ name: request, required: true }] }
    nodes:
      - id: written
        goal: "{request}{% if validation %}\\n\\nThe validators found this. Mend it:\\n{{validation.findings}}{% endif %}"
        timeout: 1800
        next: validation
      - { id: validation, type: compute, tools: [validate_config], timeout: 300, next: count }
      - id: count
        type: transform
        transform: "attempts += 1; valid = validation.checked > 0 and not validation.problems and not validation.unchecked"
        next: outcome
      - id: outcome
        type: condition
        condition: "validation.problems > 0 and attempts < 3"
        branches: { true: written, false: __end__ }
`;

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
