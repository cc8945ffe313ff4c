import { filter, parse, type TNode, toContentString } from "txml/txml";
import { tryParseJson } from "../../core/json.js";

export interface TestCase {
  name: string;
  status: "passed" | "failed" | "skipped";
  /** Why it failed. */
  message?: string;
}

/** What pytest, Vitest, Deno and Node's own runner write. */
export function readJUnit(xml: string): TestCase[] {
  const tree = parse(xml, { decodeEntities: true, selfClosingTags: [] });
  return filter(tree, ({ tagName }) => tagName === "testcase").map(({ attributes, children }) => {
    const child = (...tags: string[]) =>
      children.find((node) => tags.includes((node as TNode).tagName)) as TNode | undefined;
    const failure = child("failure", "error");
    const name = [attributes.classname !== "test" && attributes.classname, attributes.name]
      .filter(Boolean)
      .join(" > ");
    if (!failure) return { name, status: child("skipped") ? "skipped" : "passed" };
    return {
      name,
      status: "failed",
      message: toContentString(failure) || (failure.attributes.message ?? ""),
    };
  });
}

interface JestFile {
  name: string;
  status: string;
  message: string;
  assertionResults: { fullName: string; status: string; failureMessages: string[] }[];
}

export function readJest(json: string): TestCase[] {
  const { testResults = [] } = (tryParseJson(json) ?? {}) as { testResults?: JestFile[] };
  return testResults.flatMap(({ name, status, message, assertionResults }): TestCase[] => {
    // A file that does not load has no tests of its own.
    if (!assertionResults.length) return status === "failed" ? [{ name, status, message }] : [];
    return assertionResults.map((result) => ({
      name: result.fullName,
      status: result.status === "passed" || result.status === "failed" ? result.status : "skipped",
      message: result.failureMessages.join("\n"),
    }));
  });
}

const GO_STATUS = { pass: "passed", fail: "failed", skip: "skipped" } as const;

export function readGo(lines: string): TestCase[] {
  const printed = new Map<string, string>();
  return lines.split("\n").flatMap((line) => {
    const { Action = "", Package, Test, Output = "" } = (tryParseJson(line) ?? {}) as Record<string, string>;
    const name = `${Package} > ${Test}`;
    if (!/^\s*(?:===|---) /.test(Output)) printed.set(name, (printed.get(name) ?? "") + Output);
    const status = GO_STATUS[Action as keyof typeof GO_STATUS];
    return Test && status ? [{ name, status, message: printed.get(name) }] : [];
  });
}

const CARGO_STATUS = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;

export function readCargo(text: string): TestCase[] {
  const sections = text.matchAll(/^---- (.+) stdout ----\n([\s\S]*?)(?=^---- |^failures:)/gm);
  const printed = new Map(Array.from(sections, ([, name, message]) => [name, message]));
  return Array.from(text.matchAll(/^test (.+) \.\.\. (ok|FAILED|ignored)/gm), ([, name = "", status]) => ({
    name,
    status: CARGO_STATUS[status as keyof typeof CARGO_STATUS],
    message: printed.get(name),
  }));
}
