import { clearInterval, setInterval } from "node:timers";
import type { inBackground as NoBackground } from "../../src/adapters/http/no-background.js";

/** `#background` on Node and Deno. Calls `action` every `ms`, and lets the process end. Returns a function that ends that. */
export const inBackground: typeof NoBackground = (ms, action) => {
  const timer = setInterval(action, ms).unref();
  return () => clearInterval(timer);
};
