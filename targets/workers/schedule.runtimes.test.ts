import { expect, onTestFinished, test } from "vitest";
import { startWorker } from "./workerd.fixture.js";

test("a cron trigger runs each due time once on D1, across a change of the clocks", async () => {
  const worker = await startWorker(new URL("./schedule.fixture.ts", import.meta.url), { databases: ["DB"] });
  onTestFinished(worker.stop);
  const fire = async (time) => expect((await worker.scheduled(new Date(time))).outcome).toBe("ok");
  await Promise.all([fire("2030-03-09T14:00Z"), fire("2030-03-09T14:00Z")]);
  await fire("2030-03-11T13:05Z");
  expect(await worker.json("/")).toEqual({
    "count@2030-03-09T14:00:00.000Z": 1,
    "count@2030-03-10T13:00:00.000Z": 2,
    "count@2030-03-11T13:00:00.000Z": 3,
  });
});
