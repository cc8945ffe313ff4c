import { expect, test } from "vitest";
import { frames, optionsOf, sse } from "./cloud/cloud.fixture.js";
import * as providers from "./index.js";
import { DONE, event, generate, respond } from "./wire.fixture.js";

const [id, name, PIECES] = ["c1", "weather", ['{"city":', '"Oslo"}']];
const item = { type: "function_call", call_id: id, name };

const STREAMS = {
  groq: [
    event({ tool_calls: [{ index: 0, id, function: { name, arguments: "" } }] }),
    ...PIECES.map((text) => event({ tool_calls: [{ index: 0, function: { arguments: text } }] })),
    event({}, "tool_calls") + DONE,
  ],
  openai: [
    sse(
      { type: "response.output_item.added", output_index: 0, item },
      ...PIECES.map((delta) => ({ type: "response.function_call_arguments.delta", output_index: 0, delta })),
      { type: "response.output_item.done", output_index: 0, item: { ...item, arguments: PIECES.join("") } },
      { type: "response.completed", response: { status: "completed" } },
    ),
  ],
  anthropic: [
    sse(
      { type: "content_block_start", index: 0, content_block: { type: "tool_use", id, name, input: {} } },
      ...PIECES.map((text) => ({
        type: "content_block_delta",
        index: 0,
        delta: { type: "input_json_delta", partial_json: text },
      })),
      { type: "message_delta", delta: { stop_reason: "tool_use" } },
      { type: "message_stop" },
    ),
  ],
  bedrock: [
    frames(
      { contentBlockStart: { contentBlockIndex: 0, start: { toolUse: { toolUseId: id, name } } } },
      ...PIECES.map((input) => ({
        contentBlockDelta: { contentBlockIndex: 0, delta: { toolUse: { input } } },
      })),
      { messageStop: { stopReason: "tool_use" } },
      { metadata: { usage: { inputTokens: 1, outputTokens: 1 } } },
    ),
  ],
};

test.each(Object.keys(STREAMS))("%s tells of a call's arguments as they arrive", async (provider) => {
  const model = providers[provider]("any", {
    ...optionsOf(provider),
    fetch: async () => respond(STREAMS[provider]),
  });
  const deltas = [];
  const { parts } = await generate(model, {}, { onCallDelta: (delta) => delta.text && deltas.push(delta) });
  expect(deltas).toEqual(PIECES.map((text) => ({ id, name, text })));
  expect(parts).toMatchObject([{ type: "tool_call", id, name, arguments: PIECES.join("") }]);
});
