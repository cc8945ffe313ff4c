import { test } from "vitest";
import { storeConformance } from "../../testing/index.js";
import { memoryStore } from "./memory-store.js";

for (const { name, run } of storeConformance) test(name, () => run(memoryStore()));
