import { redact, SECRET_PATTERNS } from "../../index.js";
import type { Vertical } from "../vertical.js";

const WORKFLOWS = `
workflows:
  audit:
    nodes:
      - { id: code, type: compute, tools: [scan_security], timeout: 600 }
      - { id: packages, type: compute, tools: [dependencies], inputs: { action: audit }, fail_fast: false, timeout: 300 }
`;

export const security: Vertical = {
  name: "security",
  description: "Find secrets, risky code and vulnerable packages",
  prompt:
    "You audit this project's security. Scan it, read each finding's code before you believe it, and report the worst first. Never repeat a secret.",
  tools: ["read_file", "list_files", "search", "scan_security", "dependencies"],
  policy: [/* @__PURE__ */ redact(/* @__PURE__ */ Object.values(SECRET_PATTERNS))],
  workflows: WORKFLOWS,
};
