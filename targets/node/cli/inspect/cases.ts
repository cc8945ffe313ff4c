// Where the inspector runs on the user's machine, its page saves cases to a file.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Hono } from "hono";
import type { ServerEnv } from "../../../../src/adapters/http/options.js";
import { PAGE_PATH } from "../../../../src/adapters/inspector/mount.js";
import { invalidArgument, messageOf } from "../../../../src/core/errors.js";
import { type Case, isJsonLines, parseCases } from "../../../../src/core/evaluation/cases.js";
import { usageError } from "../exit.js";
import { readText } from "../text-file.js";

export function addCaseRoutes(app: Hono<ServerEnv>, file: string): void {
  if (!/\.(?:jsonl|ndjson)$/i.test(file))
    throw usageError(`--cases is a file of JSON Lines, such as cases.jsonl, and not "${file}".`);
  app.get(`${PAGE_PATH}/cases`, (c) => c.json({ file }));
  app.post(`${PAGE_PATH}/cases`, async (c) => {
    const line = JSON.stringify(await c.req.json().catch(() => null));
    try {
      return c.json({ file, count: append(file, line) });
    } catch (error) {
      throw invalidArgument(`The case was not saved. ${messageOf(error)}`);
    }
  });
}

/** Returns how many cases the file then has. */
function append(file: string, line: string): number {
  const text = existsSync(file) ? readText(file) : "";
  if (text.trim() && (!isJsonLines(text) || readFileSync(file).includes(0)))
    throw invalidArgument(`${file} is not JSON Lines in UTF-8. Start victor inspect with another --cases.`);
  const added = `${text && !text.endsWith("\n") ? "\n" : ""}${line}\n`;
  const [{ id }] = parseCases(line) as [Case];
  if (text.trim() && parseCases(text, { file }).some((own) => own.id === id))
    throw invalidArgument(`${file} has a case "${id}" already. To save this one too, give it another id.`);
  const { length } = parseCases(text + added, { file });
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, added, { mode: 0o600 });
  return length;
}
