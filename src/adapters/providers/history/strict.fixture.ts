// What each service refuses in a history. Each function takes a request's body, and gives its faults.

const when = (isWrong, fault) => (isWrong ? [fault] : []);
const hasUnionAtRoot = (schema) => schema.type !== "object" || schema.anyOf || schema.oneOf || schema.allOf;

/** JSON parsers in Rust and Python refuse it. https://github.com/anthropics/claude-code/issues/1709 */
export function halfCharacters(body) {
  const faults = [];
  JSON.stringify(body, (key, value) => {
    const text =
      key === "arguments" && typeof value === "string" ? Object.values(JSON.parse(value)).join() : value;
    if (typeof text === "string" && /\p{Cs}/u.test(text)) faults.push("half of a surrogate pair");
    return value;
  });
  return faults;
}

/** https://platform.openai.com/docs/api-reference/chat/create, and the templates that insist on turns. */
export function chat({ messages, tools = [] }, id = /./) {
  const said = messages.filter(({ role }) => role !== "system");
  return said
    .flatMap(({ role, content, tool_calls: calls = [] }, at) => [
      ...when(!at && role !== "user", "the user does not begin"),
      ...when(role !== "tool" && role === said[at - 1]?.role, "one role twice"),
      ...when(role === "assistant" && !content.trim() && !calls.length, "an empty message"),
      ...calls.flatMap((call, nth) => [
        ...when(!id.test(call.id), `the id ${call.id}`),
        ...when(said[at + 1 + nth]?.tool_call_id !== call.id, "a call with no result"),
      ]),
    ])
    .concat(
      when(
        tools.some((tool) => hasUnionAtRoot(tool.function.parameters)),
        "a schema's root",
      ),
    );
}

/** https://github.com/mistralai/mistral-common/blob/main/src/mistral_common/protocol/instruct/validator.py */
export const mistral = (body) => [
  ...chat(body, /^[a-z\d]{9}$/i),
  ...when(/tool,user/.test(body.messages.map(({ role }) => role).join()), "the user after a tool"),
];

const lacksThinking = (messages, counts) =>
  when(
    messages.some((one) => counts(one) && typeof one.reasoning_content !== "string"),
    "no reasoning_content",
  );

/** https://api-docs.deepseek.com/guides/thinking_mode */
export const deepseek = (body) => [
  ...chat(body),
  ...lacksThinking(body.messages, ({ role }) => role === "assistant"),
];

/** https://platform.moonshot.ai/docs/guide/use-kimi-k2-thinking-model */
export const kimi = (body) => [
  ...chat(body),
  ...lacksThinking(body.messages, ({ tool_calls }) => tool_calls),
];

/** https://ai.google.dev/gemini-api/docs/thought-signatures */
export const geminiChat = (body) => [
  ...chat(body),
  ...when(
    body.messages.some(({ tool_calls }) => tool_calls && !tool_calls[0].extra_content),
    "an unsigned call",
  ),
];

/** `turns` are lists of blocks. `callIn` and `resultIn` give a block's id. */
function inTurns(turns, roles, callIn, resultIn, id = /^[\w-]{1,64}$/) {
  return turns.flatMap((blocks, at) => {
    const [calls, results] = [
      blocks.flatMap((block) => callIn(block) ?? []),
      (turns[at + 1] ?? []).map(resultIn),
    ];
    return [
      ...when((roles[at] === "user") !== (at % 2 === 0), "roles out of turn"),
      ...when(!blocks.length || blocks.some(({ text }) => text === ""), "an empty block"),
      ...when(
        calls.some((call, nth) => !id.test(call) || results[nth] !== call),
        "a call with no result",
      ),
    ];
  });
}
const pluck = (list, key) => list.map((item) => item[key]);

/** https://platform.claude.com/docs/en/api/messages/create */
export const anthropic = ({ messages, tools = [] }) => [
  ...inTurns(
    pluck(messages, "content"),
    pluck(messages, "role"),
    (block) => block.id,
    (block) => block.tool_use_id,
  ),
  ...when(pluck(tools, "input_schema").some(hasUnionAtRoot), "a schema's root"),
];

/** https://docs.aws.amazon.com/bedrock/latest/APIReference/API_runtime_Converse.html */
export const bedrock = ({ messages, toolConfig }) => [
  ...inTurns(
    pluck(messages, "content"),
    pluck(messages, "role"),
    (block) => block.toolUse?.toolUseId,
    (block) => block.toolResult?.toolUseId,
  ),
  ...when(
    toolConfig.tools.some(({ toolSpec }) => hasUnionAtRoot(toolSpec.inputSchema.json)),
    "a schema's root",
  ),
];

/** https://github.com/aws-samples/bedrock-engineer/pull/71 */
export const nova = (body) => [
  ...bedrock(body),
  ...when(
    body.messages.some(({ content }) =>
      content.some((block, at) => block.cachePoint && !content[at - 1].text),
    ),
    "a cache point that follows no text",
  ),
];

/** https://ai.google.dev/gemini-api/docs/function-calling */
export const gemini = ({ contents }) => [
  ...inTurns(
    pluck(contents, "parts"),
    pluck(contents, "role"),
    (part) => part.functionCall?.name,
    (part) => part.functionResponse?.name,
  ),
  ...when(
    contents.some(({ parts }) =>
      parts
        .filter((part) => part.functionCall)
        .slice(0, 1)
        .some((call) => !call.thoughtSignature),
    ),
    "an unsigned call",
  ),
];

/** https://platform.openai.com/docs/api-reference/responses/create */
export function responses({ input, tools }) {
  const idsOf = (type) =>
    pluck(
      input.filter((item) => item.type === type),
      "call_id",
    );
  return [
    ...when(`${idsOf("function_call")}` !== `${idsOf("function_call_output")}`, "a call with no result"),
    ...when(
      idsOf("function_call").some((id) => id.length > 64),
      "a long id",
    ),
    ...when(pluck(tools, "parameters").some(hasUnionAtRoot), "a schema's root"),
  ];
}
