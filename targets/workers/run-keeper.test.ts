import { afterEach, expect, test, vi } from "vitest";
import { createObjectApp, openStore } from "./index.js";
import { RunKeeper } from "./run-keeper.js";

afterEach(() => vi.useRealTimers());

/** The keeper replaces the storage's methods for the alarm, so `real` keeps the first ones. */
function fakeStorage() {
  const real = { setAlarm: vi.fn(), deleteAlarm: vi.fn(), getAlarm: async () => null };
  return { real, storage: { ...real, get() {}, put() {}, delete() {} } };
}

test("an alarm is brought forward when the clock is set back during a run", async () => {
  vi.useFakeTimers();
  const { real, storage } = fakeStorage();
  const { runs } = new RunKeeper({ storage }, {});
  runs.add("t", async function* ({ signal }) {
    await new Promise((end) => signal.addEventListener("abort", end));
    yield { type: "stream_end", seq: 0 };
  });
  vi.setSystemTime(Date.now() - 86_400_000);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(real.setAlarm).toHaveBeenLastCalledWith(Date.now() + 10_000);
  await runs.abortAll();
  await vi.advanceTimersByTimeAsync(0);
  expect([real.deleteAlarm.mock.calls.length, vi.getTimerCount()]).toEqual([1, 0]);
});

// https://developers.cloudflare.com/durable-objects/api/alarms/
test("an alarm whose work fails sets the next one, for longer than the platform's six retries", async () => {
  vi.useFakeTimers({ now: 0 });
  vi.spyOn(console, "error").mockImplementation(() => {});
  const { real, storage } = fakeStorage();
  const keeper = Object.assign(new RunKeeper({ storage }, {}), {
    wake: () => Promise.reject(new Error("Bad deploy")),
  });
  for (let rings = 0; rings < 8; rings++) await keeper.alarm();
  keeper.wake = async () => {};
  await keeper.alarm();
  expect(real.setAlarm.mock.calls.flat().map((at) => at / 1000)).toEqual([
    10, 20, 40, 80, 160, 300, 300, 300,
  ]);
});

test("a subclass's handler that throws is tried again, as the platform would", async () => {
  vi.useFakeTimers({ now: 1000 });
  vi.spyOn(console, "error").mockImplementation(() => {});
  const { storage } = fakeStorage();
  const keeper = new (class extends RunKeeper {
    wake() {}
    alarm() {
      throw new Error("Not yet");
    }
  })({ storage }, {});
  await storage.setAlarm(new Date(1000));
  const waits = [];
  for (let at = 1000; at; at = await storage.getAlarm()) {
    waits.push((at - Date.now()) / 1000);
    vi.setSystemTime(at);
    await keeper.alarm();
  }
  expect(waits).toEqual([0, 2, 4, 8, 16, 32, 64]);
});

test("an option that is misspelt, misplaced or a missing binding is refused", async () => {
  const objects = () => {};
  expect(() => createObjectApp({ objects, Auth() {} })).toThrow('Did you mean "auth"?');
  expect(() => createObjectApp({ objects, authorize() {} })).toThrow(
    "Return it from your AppObject's create(store).",
  );
  await expect(openStore({}, { share: {} })).rejects.toThrow('Did you mean "shared"?');
  await expect(openStore({}, { shared: undefined })).rejects.toThrow("binding of SharedObject");
});
