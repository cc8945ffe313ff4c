import { expect, test } from "vitest";
import { scriptedModel } from "../../testing/index.js";
import { VictorError } from "../errors.js";
import { newStore } from "../journal/store.fixture.js";
import { call, collect, counted } from "./agent.fixture.js";
import { Agent } from "./agent.js";

const PNG = { type: "image", mediaType: "image/png", data: "AQID" };
const HEIC = { ...PNG, mediaType: "image/heic" };
const BYTES = Uint8Array.of(1, 2, 3);
const typesIn = ({ messages }) =>
  messages.flatMap(({ parts }) => parts.flatMap(({ mediaType }) => mediaType ?? []));

/** Refuses any request that has an attachment of these types. */
const refusing = (...types) =>
  scriptedModel((request) => {
    if (typesIn(request).some((type) => types.includes(type)))
      throw new VictorError("model_failed", "Bad image");
    return request.messages.at(-1).parts[0].text === "Look" ? call("shoot") : "Fine";
  });

test.each([
  { type: "image", data: "data:image/png;base64,AQID" },
  { type: "image", url: "data:image/png;base64,AQID" },
  { type: "file", mediaType: "IMAGE/PNG", data: "AQ\nID" },
  { type: "image", mediaType: "image/png", data: BYTES.buffer },
  { type: "image", data: new Blob([BYTES], { type: "image/png" }) },
  new Blob([BYTES], { type: "image/png" }),
])("an attachment is the same in any form (%#)", async (given) => {
  const model = scriptedModel(["Fine"]);
  await new Agent({ model }).run([given]);
  expect(model.requests[0].messages[0].parts).toMatchObject([PNG]);
});

test.each(["./photo.png", "https://a.test/a.png", new Blob([])])("the data %s is refused", async (data) => {
  await expect(new Agent({ model: scriptedModel([]) }).run([{ ...PNG, data }])).rejects.toMatchObject({
    code: "invalid_argument",
  });
});

test("a refused attachment fails its own message, and is then left out, for that model", async () => {
  const [model, store] = [refusing("image/heic"), await newStore()];
  const chat = new Agent({ model, store, maxRetries: 0 }).chat("t");
  await chat.send([PNG]);
  await expect(chat.send([HEIC])).rejects.toThrow("Bad image");
  const events = await collect(chat.stream("Never mind"));
  expect(events.find(({ type }) => type === "retry").message).toMatch(/without earlier attachments/);
  await chat.send("Thanks");
  expect(model.requests.slice(-3).map(typesIn)).toEqual([
    ["image/png", "image/heic"],
    ["image/png"],
    ["image/png"],
  ]);
  expect(JSON.stringify(model.requests.at(-1))).toContain("(image/heic) was left out");

  const other = { ...refusing(), id: "other" };
  await new Agent({ model: other, store }).run("And you?", { thread: "t" });
  expect(typesIn(other.requests[0])).toEqual(["image/png", "image/heic"]);
});

test("an attachment outlasts an outage", async () => {
  const down = () => new VictorError("model_failed", "Down", { retryable: true });
  const model = scriptedModel(() => (model.requests.length > 2 ? "Fine" : Promise.reject(down())));
  const chat = new Agent({ model, maxRetries: 0 }).chat("t");
  for (const input of [[PNG], "Again", "Again"]) await chat.send(input).catch(() => {});
  expect(model.requests.map(typesIn)).toEqual(Array(3).fill(["image/png"]));
});

test("a tool's picture reaches a model that can see, and a note reaches one that cannot", async () => {
  const tools = [counted({ name: "shoot", execute: () => ["The page", PNG] })];
  const [seeing, blind] = [refusing(), refusing("image/png")];
  for (const model of [seeing, blind])
    expect((await new Agent({ model, tools }).run("Look")).text).toBe("Fine");
  const [result, picture] = seeing.requests[1].messages.slice(-2);
  expect([result.parts[0].text, picture.parts[1]]).toEqual(["The page\n[The image follows.]", PNG]);
  expect(JSON.stringify(blind.requests.at(-1))).toContain("was left out");
});

test.each([
  [{ type: "text", text: "The page" }, PNG],
  ["The page", { ...PNG, data: BYTES }],
  ["The page", { type: "image", data: "data:image/png;base64,AQID" }],
])("a tool's list is read as an input is (%#)", async (...list) => {
  const model = refusing();
  await new Agent({ model, tools: [counted({ name: "shoot", execute: () => list })] }).run("Look");
  const [result, picture] = model.requests[1].messages.slice(-2);
  expect([result.parts[0].text, picture.parts[1]]).toEqual(["The page\n[The image follows.]", PNG]);
});

test("a picture stays when the attachment beside it is refused", async () => {
  const model = refusing("image/heic");
  const chat = new Agent({ model, maxRetries: 0 }).chat("t");
  await expect(chat.send([PNG, HEIC])).rejects.toThrow("Bad image");
  for (const input of ["And the first?", "Thanks"]) await chat.send(input);
  expect(model.requests.slice(-2).map(typesIn)).toEqual([["image/png"], ["image/png"]]);
});

test("a file without a type is named", async () => {
  await expect(new Agent({ model: refusing() }).run([new File(["# Hi"], "notes.md")])).rejects.toThrow(
    "notes.md has no type",
  );
});
