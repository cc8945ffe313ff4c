// The forms that are read from any model, also when its template is not known.
import { ANY, type CallSyntax, type Markup } from "./markup.js";

/** Each call is a JSON object between two tags. */
const tagged = (open: string, close: string): CallSyntax => ({
  opens: [`${open}\n{"name": "`],
  afterName: '", "arguments": ',
  next: `}\n${close}\n${open}\n{"name": "`,
  close: `}\n${close}`,
});

/** The calls are a JSON list after a tag. */
const listed = (tag: string, close = ""): CallSyntax => ({
  opens: [`${tag}[{"name": "`],
  afterName: '", "arguments": ',
  next: '}, {"name": "',
  close: `}]${close}`,
});

/** Each call is an `invoke` element, within one element for all. */
function invoked(section: string, prefix = "", [text, json] = ['">', '">']): CallSyntax {
  const [start, end] = [`<${prefix}invoke name="`, `</${prefix}invoke>`];
  const field = { start: `<${prefix}parameter name="`, afterKey: text, end: `</${prefix}parameter>` };
  return {
    // An `invoke` with no prefix of its own could be any XML.
    opens: [`<${section}>${start}`, ...(prefix ? [start] : [])],
    afterName: '">',
    fields: text === json ? field : { ...field, afterKeyOfJson: json },
    next: end + start,
    close: `${end}</${section}>`,
  };
}

const dsml = (section: string) =>
  invoked(`｜DSML｜${section}`, "｜DSML｜", ['" string="true">', '" string="false">']);

function deepSeek(beforeName: string, afterName: string, afterArguments: string): CallSyntax {
  const [start, end] = [`<｜tool▁call▁begin｜>${beforeName}`, `${afterArguments}<｜tool▁call▁end｜>`];
  return {
    opens: [`<｜tool▁calls▁begin｜>${start}`],
    afterName,
    next: end + start,
    close: `${end}<｜tool▁calls▁end｜>`,
  };
}

const kimi = (beforeName: string): CallSyntax => ({
  opens: [`<|tool_calls_section_begin|><|tool_call_begin|>${beforeName}`],
  afterName: `:${ANY}<|tool_call_argument_begin|>`,
  next: `<|tool_call_end|><|tool_call_begin|>${beforeName}`,
  close: "<|tool_call_end|><|tool_calls_section_end|>",
});

const FUNCTION_TAG = {
  opens: ["<tool_call><function=", "<function="],
  afterName: ">",
  close: "</function></tool_call>",
} as const;

export const HERMES = /* @__PURE__ */ tagged("<tool_call>", "</tool_call>");

/** What the prompt asks of a model whose template has no tools. */
export const PROMPTED: CallSyntax = /* @__PURE__ */ listed("<tool_call>", "</tool_call>");

export const commonMarkup = (): Markup => ({
  thinking: [
    ["<think>", "</think>"],
    ["<thinking>", "</thinking>"],
    ["[THINK]", "[/THINK]"],
    ["<|channel>thought", "<channel|>"],
  ],
  fillers: [],
  endings: [],
  calls: [
    HERMES,
    tagged("<tool_calls>", "</tool_calls>"),
    ...["<|tool_call|>", "<|tool_calls|>", "<|python_tag|>", "[TOOL_CALLS]"].map((tag) => listed(tag)),
    // Llama, and Qwen's XML
    FUNCTION_TAG,
    { ...FUNCTION_TAG, fields: { start: "<parameter=", afterKey: ">\n", end: "\n</parameter>" } },
    // Mistral
    ...["[ARGS]", `[CALL_ID]${ANY}[ARGS]`, ""].map(
      (afterName): CallSyntax => ({
        opens: ["[TOOL_CALLS]", "<tool_call>"],
        afterName,
        close: "</tool_call>",
      }),
    ),
    // GLM
    {
      opens: ["<tool_call>"],
      afterName: "",
      fields: { start: "<arg_key>", afterKey: "</arg_key><arg_value>", end: "</arg_value>" },
      close: "</tool_call>",
    },
    // Gemma
    {
      opens: ["<|tool_call>call:"],
      afterName: "{",
      fields: { start: "", afterKey: ":", end: "", between: ",", quotes: ['<|"|>', '<|"|>'] },
      close: "}<tool_call|><|tool_response>",
    },
    // LFM
    {
      opens: ["<|tool_call_start|>["],
      afterName: "(",
      fields: { start: "", afterKey: "=", end: "", between: "," },
      next: "),",
      close: ")]<|tool_call_end|>",
    },
    listed("<|tool_call_start|>", "<|tool_call_end|>"),
    kimi("functions."),
    kimi(""),
    invoked("minimax:tool_call"),
    dsml("tool_calls"),
    dsml("function_calls"),
    deepSeek("", "<｜tool▁sep｜>", ""),
    deepSeek("function<｜tool▁sep｜>", "```json", "```"),
  ],
});
