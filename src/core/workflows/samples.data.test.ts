import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { scriptedModel } from "../../testing/index.js";
import { counted } from "../agent/agent.fixture.js";
import { Agent } from "../agent/agent.js";
import { compileWorkflow, parseWorkflows, renderWorkflow } from "./index.js";
import { JSON_SCHEMA } from "./schema.fixture.js";

const folder = join(process.env.VICTOR_TEST_DATA, "workflows");
const read = (file) => readFileSync(join(folder, file), "utf8");

test("every sample parses with no warning, draws, and meets the JSON Schema", () => {
  const files = readdirSync(folder).filter((file) => file.endsWith(".yaml"));
  expect(files.length).toBeGreaterThan(8);
  for (const file of files) {
    const workflows = parseWorkflows(read(file), { file, onWarning: expect.fail });
    const written = parse(read(file));
    expect(Object.keys(workflows)).toEqual(Object.keys(written.workflows));
    expect(new Validator(JSON_SCHEMA, "7").validate(written).errors).toEqual([]);
    for (const workflow of Object.values(workflows)) {
      for (const { id } of workflow.nodes) expect(renderWorkflow(workflow)).toContain(`["${id}"]`);
    }
  }
});

test("the TDD sample runs through its loops to its end", async () => {
  const inTurn =
    (key, ...values) =>
    () => ({ [key]: values.shift() });
  const red = inTurn("test_failed_as_expected", false, true, true, true);
  const green = inTurn("tests_passing", false, false, false, true, true);
  const tools = ["read", "grep", "code_search", "write", "edit", "shell"].map((name) =>
    counted({ name, effects: ["exec"] }),
  );
  const graph = compileWorkflow(parseWorkflows(read("tdd.yaml")).tdd, {
    agent: new Agent({ model: scriptedModel(() => "Done"), tools }),
    handlers: {
      verify_red: red,
      verify_green: ({ state }) => ({
        ...green(),
        implementation_attempts: (state.implementation_attempts ?? 0) + 1,
      }),
      verify_still_green: ({ state }) => ({ remaining_test_cases: 2 - state.tdd_iteration }),
      final_verification: inTurn("coverage", 60, 95),
    },
  });
  const { thread, interrupts } = await graph.invoke({ min_coverage: 90 });
  expect(interrupts[0].value).toMatchObject({
    node: "escalate_failure",
    context: { implementation_attempts: 3 },
  });
  const { status, state } = await graph.resume(thread, { [interrupts[0].id]: "Simplify" });
  expect({ ...state, ended: status }).toMatchObject({
    ended: "done",
    status: "completed",
    tests_written: 2,
    final_coverage: 95,
  });
  const ran = (await graph.history(thread)).flatMap((step) => step.ran);
  const visits = (id) => ran.filter((node) => node === id).length;
  expect(["fix_test", "write_test", "implement_minimum", "add_coverage_tests", "abort"].map(visits)).toEqual([
    1, 3, 5, 1, 0,
  ]);
});
