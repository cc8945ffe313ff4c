import { toJsonSchema } from "@valibot/to-json-schema";
import { workflow } from "./format.js";

const { $schema, ...definition } = toJsonSchema(workflow, { typeMode: "input" });
const imported = { type: "object", required: ["$ref"], properties: { $ref: { type: "string" } } };
const { nodes } = definition.properties;
const { oneOf, anyOf = oneOf } = nodes.items;
nodes.items = { anyOf: [...anyOf, imported] };

/** What docs/workflow.schema.json must hold. After a change to the format, write it with `vitest -u`. */
export const JSON_SCHEMA = {
  $schema,
  title: "Victor workflows",
  type: "object",
  properties: { workflows: { type: "object", additionalProperties: { $ref: "#/definitions/workflow" } } },
  additionalProperties: {
    anyOf: [{ not: { type: "object", required: ["nodes"] } }, { $ref: "#/definitions/workflow" }],
  },
  definitions: { workflow: definition },
};
