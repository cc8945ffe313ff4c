import { type Checker, checkingTool, findingsOf } from "../shared/findings.js";
import type { Vertical } from "../vertical.js";
import { kubernetes } from "./kubernetes.js";

type Diagnostic = { summary: string; range?: { filename: string; start: { line: number } } };

const RISKS: [RegExp, string][] = [
  [/"(?:0\.0\.0\.0|::)\/0"/, "This range is the whole internet."],
  [/\bacl(?:\s*=|":)\s*"public-|\bpublicly_accessible(?:\s*=|":)\s*"?true/, "This is open to the public."],
  [/\b\w*encrypted(?:\s*=|":)\s*"?false/, "This is not encrypted."],
  [/\b\w*(?:password|secret_key|token)(?:\s*=|":)\s*"[^"$]+"/, "A secret is written into the file."],
];

const terraform: Checker = {
  fits: /\.(?:tf|tofu)(?:\.json)?$/,
  async check({ path, run }) {
    const folder = path.slice(0, path.lastIndexOf("/") + 1);
    const args = [`-chdir=./${folder}`, "validate", "-json"];
    const { diagnostics } = JSON.parse((await run(["tofu", ...args], ["terraform", ...args])).stdout) as {
      diagnostics: Diagnostic[];
    };
    if (diagnostics.some(({ summary }) => /required provider|not installed/i.test(summary)))
      throw new Error("Its providers or modules are not installed. Run init.");
    return diagnostics.map(({ summary, range }) => ({
      path: range && folder + range.filename,
      line: range?.start.line,
      message: summary,
    }));
  },
};

/**
 * The vertical for infrastructure as code. It validates Terraform and Kubernetes files and looks for risky
 * settings, and applies nothing.
 */
export const iac: Vertical = {
  name: "iac",
  description: "Check Terraform and Kubernetes files",
  prompt:
    "You review infrastructure as code. Call check_infrastructure, read what it names, and say how to mend each risk. You never apply anything.",
  tools: ["read_file", "list_files", "search", "edit_file"],
  ownTools: (kit) => [
    checkingTool(
      kit,
      "check_infrastructure",
      "Validate the Terraform and Kubernetes files at or under path, and look for risky settings.",
      [
        terraform,
        { fits: /\.(?:tf|tofu|tfvars)(?:\.json)?$/, check: ({ text }) => findingsOf(text, RISKS) },
        kubernetes,
      ],
    ),
  ],
  workflows:
    "workflows:\n  check:\n    nodes:\n      - { id: report, type: compute, tools: [check_infrastructure], timeout: 600 }",
};
