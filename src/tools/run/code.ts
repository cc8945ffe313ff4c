import * as v from "valibot";
import type { Tool } from "../../core/agent/tool.js";
import { checkCounts, messageOf, VictorError } from "../../core/errors.js";
import { stopwatch } from "../../core/time.js";
import { Excerpt } from "../excerpt.js";
import { find } from "../files/find.js";
import { readText } from "../files/text-file.js";
import { workspaceTool } from "../kit.js";
import type { WorkspaceOptions } from "../options.js";
import type { Handle, QuickJsContext, QuickJsLoader } from "./quickjs.js";

const PAGES_A_MEGABYTE = 16;
/** What the engine's module asks for at its start. */
const LEAST_MEGABYTES = 16;
const STACK_BYTES = 200_000;
/** The clock stands still while a Worker computes, so the engine's polls are counted too. No machine makes more. */
const MOST_POLLS_A_MS = 20;

/** Runs inside the engine. It takes the host's `print`, and returns what turns a value into text. */
const PRELUDE = `(print, files) => {
  const plain = (_, v) => typeof v === "bigint" ? String(v) : v instanceof Map || v instanceof Set ? [...v] : v;
  const show = (v) => typeof v === "object" && !(v instanceof Error) ? JSON.stringify(v, plain) : String(v);
  const log = (...values) => print(values.map(show).join(" ") + "\\n");
  globalThis.console = { log, info: log, warn: log, error: log };
  globalThis.files = JSON.parse(files);
  return log;
}`;

export interface CodeOptions extends WorkspaceOptions {
  /** Adds the tool `run_code`, which runs JavaScript in an isolated engine. */
  quickjs: QuickJsLoader;
  /**
   * The time and memory of one `run_code` call. The defaults are 5,000 ms and 64 MB. The code blocks the
   * JavaScript thread while it runs.
   */
  codeLimits?: { timeoutMs?: number; megabytes?: number };
}

/** The tool `run_code`. Each call gets a new engine, which has no network, timers, modules or host objects. */
export function codeTool(options: CodeOptions): Tool {
  const { timeoutMs = 5000, megabytes = 64 } = options.codeLimits ?? {};
  checkCounts(1, { timeoutMs });
  checkCounts(LEAST_MEGABYTES, { megabytes });

  return workspaceTool(options, {
    name: "run_code",
    description:
      "Run JavaScript. Gives what it logs and its last value. files[path] is the text of each of paths.",
    input: v.object({ code: v.string(), paths: v.optional(v.array(v.string())) }),
    effects: ["read"],
    async execute({ code, paths = [] }, { files, maxOutputChars, encodingNotes }) {
      const texts = await Promise.all(
        paths.map(async (path) => [path, await readText(files, await find(files, path), encodingNotes)]),
      );
      // The engine's own limit does not count small blocks in WebAssembly, so its memory is what bounds it.
      const [initial, maximum] = [LEAST_MEGABYTES * PAGES_A_MEGABYTE, megabytes * PAGES_A_MEGABYTE];
      const engine = await options.quickjs(new WebAssembly.Memory({ initial, maximum }));
      const context = engine.newContext();

      const elapsed = stopwatch();
      let pollsLeft = timeoutMs * MOST_POLLS_A_MS;
      const isLate = () => elapsed() > timeoutMs || pollsLeft < 0;
      context.runtime.setMaxStackSize(STACK_BYTES);
      context.runtime.setInterruptHandler(() => pollsLeft-- < 0 || isLate());

      const output = new Excerpt(maxOutputChars);
      try {
        evaluate(context, code, JSON.stringify(Object.fromEntries(texts)), output, isLate);
      } catch (error) {
        const said = messageOf(error);
        const limit = isLate()
          ? `${timeoutMs / 1000} s`
          : /out of memory|^null$|out of bounds/.test(said) && `${megabytes} MB`;
        throw new VictorError(
          "code_failed",
          `${output}${limit ? `Stopped at its limit of ${limit}.` : said}`,
        );
      }
      return `${output}`.trimEnd() || "[Done, with no output. Use console.log.]";
    },
  });
}

/** No handle is freed, since the whole engine is thrown away. */
function evaluate(
  context: QuickJsContext,
  code: string,
  files: string,
  output: Excerpt,
  isLate: () => boolean,
) {
  const unwrap = ({ error, value }: { error?: Handle; value?: Handle }) => {
    if (!error) return value as Handle;
    const thrown = context.dump(error) as { name?: string; message?: string; stack?: string } | null;
    const line = /code\.js:(\d+)/.exec(thrown?.stack ?? "")?.[1];
    throw new Error(
      thrown?.message ? `${thrown.name}: ${thrown.message}${line ? ` (line ${line})` : ""}` : String(thrown),
    );
  };
  const call = (target: Handle, ...args: Handle[]) =>
    unwrap(context.callFunction(target, context.undefined, ...args));
  const print = context.newFunction("print", (text) => output.add(context.getString(text)));
  const log = call(unwrap(context.evalCode(PRELUDE)), print, context.newString(files));

  /** Lets the code `await` at its top level, and makes its result a promise of `{ value }`. */
  const EVAL_ASYNC = 1 << 7;
  const promise = unwrap(context.evalCode(code, "code.js", EVAL_ASYNC));
  while (context.runtime.hasPendingJob() && !isLate()) context.runtime.executePendingJobs(100);
  const state = context.getPromiseState(promise);
  if (state.type === "pending") throw new Error("It waits for something that never happens.");
  const value = context.getProp(unwrap(state.type === "rejected" ? { error: state.error } : state), "value");
  if (context.typeof(value) !== "undefined") call(log, value);
}
