// The made-up conversations from which a template is learnt. No template has these words of its own.
import type { Json } from "../../../core/json.js";
import type { ToolSpec } from "../../../core/ports/model.js";

export const PROBE = {
  system: "probe_system",
  question: "probe_question",
  thinking: "probe_thinking",
  text: "probe_text",
  result: "probe_result",
  names: ["probe_first", "probe_second"],
  ids: ["probeid01", "probeid02"],
  keys: ["probe_key_a", "probe_key_b"],
  texts: ["probe_value_a", "probe_value_b"],
  numbers: [73_019, 73_028],
} as const;

export interface Call {
  id: string;
  name: string;
  args: Record<string, Json>;
}

/** What a model wrote in one reply. */
export interface Reply {
  thinking?: string;
  text?: string;
  calls?: readonly Call[];
}

export const probeTools = (): ToolSpec[] =>
  PROBE.names.map((name) => ({
    name,
    description: "A tool.",
    parameters: {
      type: "object",
      properties: Object.fromEntries(
        PROBE.keys.map((key) => [key, { type: "string", description: "A field." }]),
      ),
      required: [],
    },
  }));

/** A call to the first or the second tool, with a field for each value. */
export function probeCall(which: 0 | 1, values: readonly Json[] = PROBE.texts): Call {
  const args = Object.fromEntries(values.map((value, index) => [PROBE.keys[index], value]));
  return { id: PROBE.ids[which], name: PROBE.names[which], args };
}
