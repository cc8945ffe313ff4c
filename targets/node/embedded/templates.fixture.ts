import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { useTestHome } from "../models/servers.fixture.js";
import { findEngine } from "./engine.js";

/** The chat templates that llama.cpp collects, by name. The engine's package has that project's source. */
export function collectedTemplates(): Record<string, string> {
  useTestHome();
  const entry = findEngine();
  if (!entry)
    throw new Error(
      "These tests need the engine. Run `victor pull smollm2-360m` with the tests' VICTOR_HOME.",
    );
  const clone = mkdtempSync(join(tmpdir(), "victor-templates-"));
  try {
    execFileSync("git", ["clone", "-qn", join(entry, "../../llama/gitRelease.bundle"), clone], {
      stdio: "pipe",
    });
    execFileSync("git", ["-C", clone, "checkout", "-q", "HEAD", "--", "models/templates"]);
    const folder = join(clone, "models/templates");
    const files = readdirSync(folder).filter((file) => file.endsWith(".jinja"));
    return Object.fromEntries(
      files.map((file) => [file.slice(0, -6), readFileSync(join(folder, file), "utf8")]),
    );
  } finally {
    rmSync(clone, { recursive: true });
  }
}
