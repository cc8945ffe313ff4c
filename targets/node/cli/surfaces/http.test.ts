import { expect, test } from "vitest";
import { project } from "../cli.fixture.js";

test("a request of no stated length is served", async () => {
  const address = `${await (await project(["Hello"])).listen("serve")}/threads/t`;
  const body = new Blob(['{"input":"Hi"}']).stream();
  const ran = await fetch(`${address}/runs`, { method: "POST", body, duplex: "half" });
  expect(await ran.json()).toMatchObject({ text: "Hello" });
  expect((await fetch(address, { method: "DELETE" })).status).toBe(204);
});
