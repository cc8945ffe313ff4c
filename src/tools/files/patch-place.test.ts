import { expect, test } from "vitest";
import { localFiles } from "../../../targets/node/index.js";
import { workspace } from "../../../targets/node/scratch.fixture.js";
import { callerOf } from "../caller.fixture.js";
import { presets } from "../index.js";

test("a hunk whose context differs is not applied at another place", async () => {
  const files = localFiles(
    workspace({ f: "dev:\n  host: d\n  debug: true\nprod:\n  host: p\n  debug: false\n" }),
  );
  const patch = "--- a/f\n+++ b/f\n@@ -4,3 +4,2 @@\n prod:\n   host: p\n-  debug: true\n";
  expect(await callerOf(presets.full({ files })).call("apply_patch", { patch })).toMatch(/does not fit/);
});
