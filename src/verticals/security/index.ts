import { redact, SECRET_PATTERNS } from "../../index.js";
import { textOf, wholeReader } from "../shared/whole-output.js";
import type { Vertical } from "../vertical.js";

const WORKFLOWS = `
workflows:
  audit:
    nodes:
      - { id: code, type: compute, tools: [scan_security], timeout: 600 }
      - { id: packages, type: compute, tools: [dependencies], inputs: { action: audit }, fail_fast: false, timeout: 300 }
      - { id: manifests, type: compute, tools: [list_files], output: unaudited, timeout: 600 }
`;

/** The audit runs one package manager, in the top folder: the one for the first of these that is there. */
const AUDITED = ["package.json", "Cargo.toml", "go.mod"];
/** Python's are here, since its audit looks at what is installed and not at these. */
const OTHER_MANIFEST =
  /^(?:pyproject\.toml|requirements.*\.txt|Pipfile|Gemfile|composer\.json|pom\.xml|build\.gradle(?:\.kts)?|.+\.csproj)$/;
/** An audit also exits with an error when it has found something. These show that it did not run. */
const DID_NOT_RUN = /^Exit code 127\b|^npm (?:error|ERR!)|ERR_PNPM_|^error: no such|^govulncheck: /m;

/** The vertical that audits a project for secrets, risky code and vulnerable packages. */
export const security: Vertical = {
  name: "security",
  description: "Find secrets, risky code and vulnerable packages",
  prompt:
    "You audit this project's security. Scan it, read each finding's code before you believe it, and report the worst first. Never repeat a secret.",
  tools: ["read_file", "list_files", "search", "scan_security", "dependencies"],
  policy: [/* @__PURE__ */ redact(/* @__PURE__ */ Object.values(SECRET_PATTERNS))],
  workflows: WORKFLOWS,
  handlers: (kit) => ({
    code: async (_, ctx) => textOf(await wholeReader(kit, ctx)("scan_security")),
    /** The lists of packages that the audit did not start from. */
    async manifests({ state }, ctx) {
      const paths = textOf(await wholeReader(kit, ctx)("list_files")).split("\n");
      const audited =
        typeof state.packages === "string" &&
        !DID_NOT_RUN.test(state.packages) &&
        AUDITED.find((name) => paths.includes(name));
      return paths.filter((path) => {
        const name = path.slice(path.lastIndexOf("/") + 1);
        return path !== audited && (AUDITED.includes(name) || OTHER_MANIFEST.test(name));
      });
    },
  }),
};
