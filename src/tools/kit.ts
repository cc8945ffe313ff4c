// What the built-in tools are made with.

import * as v from "valibot";
import { portsOf } from "../core/agent/ports.js";
import { remark } from "../core/agent/remark.js";
import type { Schema } from "../core/agent/schema.js";
import { withoutSecrets } from "../core/agent/secret-files.js";
import { type Effect, type Tool, tool } from "../core/agent/tool.js";
import type { MaybePromise } from "../core/async.js";
import type { RunContext } from "../core/journal/context.js";
import type { Files } from "../core/ports/files.js";
import type { Shell } from "../core/ports/shell.js";
import { cut } from "./excerpt.js";
import { checkFiles, type Settings, settingsOf, type WorkspaceOptions } from "./options.js";

const MAX_ENCODING_NOTES = 3;

/** What one call works with. */
export interface Bench extends Settings {
  readonly files: Files;
  readonly shell?: Shell;
  /** The ports with files of credentials in reach, for work that shows a model none of their content. */
  readonly withSecrets: Pick<Bench, "files" | "shell">;
  readonly ctx: RunContext;
  /** A sentence for each file whose encoding was guessed. The result ends with them. */
  readonly encodingNotes: Set<string>;
}

export interface Definition<Input> {
  name: string;
  description: string;
  input: Schema<Input>;
  effects: readonly Effect[];
  idempotent?: boolean;
  preview?(input: Input, bench: Bench): MaybePromise<string>;
  execute(input: Input, bench: Bench): unknown;
}

/** A tool on the workspace's ports. If it has a preview, it needs approval whenever the options ask for that. */
export function workspaceTool<Input>(options: WorkspaceOptions, definition: Definition<Input>): Tool {
  checkFiles(options);
  const { preview, execute } = definition;
  const settings = settingsOf(options);
  const ports = { files: options.files, shell: options.shell };
  const benchFor = (ctx: RunContext): Bench => {
    const withSecrets = portsOf(ctx, ports);
    return {
      ...settingsOf(options, ctx.contextWindow),
      ...withoutSecrets(withSecrets, options.secretFiles),
      withSecrets,
      ctx,
      encodingNotes: new Set(),
    };
  };
  return tool<Input>({
    ...definition,
    ports,
    needsApproval: settings.needsApproval && !!preview,
    preview: preview && ((input, ctx) => preview(input, benchFor(ctx))),
    async execute(input, ctx) {
      const bench = benchFor(ctx);
      const output = await execute(input, bench);
      const notes = [...bench.encodingNotes];
      if (!notes.length || typeof output !== "string") return output;
      const others = notes.splice(MAX_ENCODING_NOTES).length;
      if (others) notes.push(`The same holds for ${counted(others, "other file")}.`);
      return `${output}\n[${notes.join(" ")}]`;
    },
  });
}

/** As many whole lines of `text` as fit, and then how much was left out and how to get at it. */
export function fitted(text: string, bench: Pick<Bench, "maxOutputChars" | "ctx">, hint: string): string {
  const { maxOutputChars, ctx } = bench;
  if (text.length <= maxOutputChars) return text;
  const lineEnd = text.lastIndexOf("\n", maxOutputChars);
  const kept = cut(text, 0, lineEnd > maxOutputChars / 2 ? lineEnd : maxOutputChars);
  return kept + remark(ctx, { pruned: `${text.length - kept.length} more characters are left out.`, hint });
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export const whole = () => v.pipe(v.number(), v.integer());
export const maybeText = () => v.optional(v.string());
