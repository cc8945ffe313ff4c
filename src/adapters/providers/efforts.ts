// The reasoning efforts that each model takes. It refuses any other.
import type { Model, Thinking } from "../../core/ports/model.js";

const ORDER = ["none", "minimal", "low", "medium", "high"];

/** The first that fits the model's name counts. */
const EFFORTS: [RegExp, string][] = [
  // https://developers.openai.com/api/docs/guides/reasoning
  [/gpt-5-pro/, "high"],
  [/gpt-[\d.]+-pro/, "medium high"],
  [/gpt-5(?!\.|.*codex)/, "minimal low medium high"],
  [/gpt-(?:5\.(?!.*codex)|6-(?:sol|luna)$|6\.1-terra$)/, "none low medium high"],
  // https://ai.google.dev/gemini-api/docs/thinking#thinking-levels
  [/gemini-3-pro/, "low high"],
  [/gemini-3(?:\.[1-5])?-flash/, "minimal low medium high"],
  // https://docs.x.ai/developers/model-capabilities/text/reasoning
  [/grok-3-mini|kimi-k[3-9]/, "low high"],
  [/\bo\d|gpt-(?:[5-9]|oss)|gemini-(?:2\.5-pro|[3-9])|grok-(?:4\.[5-9]|[5-9])/, "low medium high"],
  // https://docs.mistral.ai/capabilities/reasoning
  [/mistral-(?:small|medium)/i, "none high"],
];

/** The nearest that the model has, and the higher of two. For `false` that is its least. */
export function effortFor(id: string, thinking: Thinking): string {
  const wanted = ORDER.indexOf(thinking === true ? "medium" : thinking || "none");
  const taken = (EFFORTS.find(([name]) => name.test(id))?.[1] ?? "none low medium high").split(" ");
  return taken.find((effort) => ORDER.indexOf(effort) >= wanted) as string;
}

const MUST_THINK =
  /reasoning is mandatory|(?:none|minimal|disabled)\W*(?:is )?(?:not (?:a )?|un)supported|not support \W*(?:none|minimal)/i;
const CANNOT_THINK = /does not support thinking/;

/** No table knows every model. Once a model has refused a setting, it gets the nearest that it can take. */
export function withLearntThinking(generate: Model["generate"]): Model["generate"] {
  let [mustThink, cannotThink] = [false, false];
  const send: Model["generate"] = async (request, call) => {
    const wanted = request.thinking;
    const thinking = cannotThink ? undefined : mustThink && wanted === false ? "low" : wanted;
    try {
      return await generate(thinking === wanted ? request : { ...request, thinking }, call);
    } catch (error) {
      const { message } = error as Error;
      if (thinking === false && MUST_THINK.test(message)) mustThink = true;
      else if (thinking !== undefined && CANNOT_THINK.test(message)) cannotThink = true;
      else throw error;
      return send(request, call);
    }
  };
  return send;
}
