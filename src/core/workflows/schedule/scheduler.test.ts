import { expect, test } from "vitest";
import { sleep } from "../../async.js";
import { memoryStore } from "../../journal/memory-store.js";
import { dying } from "../../journal/store.fixture.js";
import { compileWorkflow, Scheduler } from "../index.js";
import { workflowOf } from "../workflow.fixture.js";

/** Each tick is made by a new process, which shares only the store. */
function world(timing, work = () => {}) {
  const shared = memoryStore();
  const worked = [];
  const workflow = workflowOf(
    ["id: work, type: handler", "id: after, type: passthrough"],
    `schedule: { ${timing} }`,
  );
  const scheduler = (now, store = shared) => {
    const handlers = { work: async ({ state }) => void (await work(worked.push(state.due))) };
    const graph = compileWorkflow(workflow, { store, handlers });
    const run = (options, due) =>
      graph.invoke(
        { due: due.toISOString().slice(5, 16) },
        { ...options, leaseMs: store === shared ? undefined : 20 },
      );
    return new Scheduler({ store, now, schedules: [{ id: "s", ...workflow.schedule, run }] });
  };
  const tick = (time, store) => scheduler(() => new Date(time).getTime(), store).tick();
  return { shared, worked, scheduler, tick };
}

test.each([
  ["2030-03-30", ["03-30T01:30", expect.stringMatching(/^03-31T01:[03]0/), "04-01T00:30"]],
  ["2030-10-26", ["10-26T00:30", "10-27T00:30", "10-28T01:30"]],
])("02:30 in Oslo comes once a day when the clocks change, from %s", async (day, expected) => {
  const { worked, tick } = world("cron: '30 2 * * *', timezone: Europe/Oslo");
  for (let step = 0; step < 3 * 36; step++) await tick(Date.parse(day) + step * 40 * 60_000);
  expect(worked).toEqual(expected);
});

test.each([
  ["cron: '@hourly', catchup: yes", ["01-01T00:00", "01-01T01:00", "01-01T02:00", "01-01T03:00"]],
  ["cron: '@hourly'", ["01-01T00:00", "01-01T03:00"]],
  ["interval: 90m, catchup: true, max_active_runs: 2", ["01-01T00:00", "01-01T01:30", "01-01T03:00"]],
  [
    "cron: '@daily', catchup: true, start_date: 2029-12-30, end_date: 2029-12-31",
    ["12-30T00:00", "12-31T00:00"],
  ],
  ["cron: '@hourly', enabled: false", []],
])("after time away: %s", async (timing, expected) => {
  const { worked, tick } = world(timing);
  for (const time of ["00:00", "03:20", "03:21", "03:00"]) await tick(`2030-01-01T${time}Z`);
  expect(worked).toEqual(expected);
});

const HOURS = (...hours) => hours.map((hour) => `01-01T0${hour}:00`);

test.each([
  ["ahead", "cron: '@hourly'", "2030-01-01T04:00Z", HOURS(0, 4, 1, 2, 3, 5)],
  [
    "far ahead",
    "cron: '@hourly'",
    "2040-06-06T06:00Z",
    [...HOURS(0), "06-06T06:00", ...HOURS(1, 2, 3, 4, 5)],
  ],
  ["years behind", "cron: '@hourly', catchup: true", "2001-06-06T06:30Z", HOURS(0, 1, 2, 3, 4, 5)],
])(
  "a clock that was %s for one tick neither ends a schedule nor repeats a run",
  async (_, timing, wrong, expected) => {
    const { worked, tick } = world(timing);
    const right = [0, 1, 2, 3, 4, 5].map((hour) => `2030-01-01T0${hour}:00Z`);
    const reported = [];
    for (const time of right.toSpliced(1, 0, wrong)) reported.push(...(await tick(time)));
    expect([worked, reported.length]).toEqual([expected, expected.length]);
  },
);

test("processes that tick together run it once", async () => {
  const { worked, tick } = world("cron: '@hourly'", () => sleep(5));
  const runs = await Promise.all([1, 2, 3].map(() => tick("2030-01-01T00:00Z")));
  expect(worked).toHaveLength(1);
  expect(
    runs
      .flat()
      .map(({ status }) => status)
      .sort(),
  ).toEqual(["done", "running", "running"]);
});

test.each([
  [1, "before"],
  [1, "after"],
  [2, "after"],
  [3, "after"],
])("a crash at commit %i (%s) neither skips nor doubles", async (at, when) => {
  const { shared, worked, tick } = world("cron: '@hourly'");
  const store = dying(shared, at, when);
  store.records = {
    update: (...args) => (store.dead ? Promise.reject(new Error("Dead")) : shared.records.update(...args)),
  };
  await tick("2030-01-01T00:00Z", store).catch(() => {});
  expect(store.dead).toBe(true);
  await sleep(40);
  await tick("2030-01-01T01:00Z");
  expect(worked).toEqual(["01-01T00:00", "01-01T01:00"]);
  expect((await shared.list()).map(({ status }) => status)).toEqual(["done", "done"]);
});

test("a failed run is reported once, and holds up no later one", async () => {
  const { tick } = world("cron: '@hourly'", (count) => count === 1 && Promise.reject(new Error("Broke")));
  expect(await tick("2030-01-01T00:00Z")).toMatchObject([
    { status: "failed", error: { code: "node_failed" } },
  ]);
  expect(await tick("2030-01-01T01:00Z")).toMatchObject([
    { status: "done", thread: "s@2030-01-01T01:00:00.000Z" },
  ]);
});

test("the loop wakes when a run is due, and ends with its signal", async () => {
  const stop = new AbortController();
  const { worked, scheduler } = world("cron: '@hourly'", () => stop.abort());
  const offset = Date.parse("2030-01-01T00:59:59.900Z") - Date.now();
  const looping = scheduler(() => Date.now() + offset);
  await looping.run({ signal: stop.signal, onError: expect.fail });
  expect(worked).toEqual(["01-01T01:00"]);
  expect(looping.next()).toEqual(new Date("2030-01-01T02:00Z"));
});

test.each([
  "cron: '0 0 31 2 *'",
  "cron: '@daily', timezone: Mars/Base",
  "interval: soon",
  "catchup: true",
  "interval: 1h, start_date: 01/02/2030",
])("%s is refused", (timing) => expect(() => world(timing)).toThrow(/Line 6, column 5/));
