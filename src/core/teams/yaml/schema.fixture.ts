import { toJsonSchema } from "@valibot/to-json-schema";
import { teamFormat } from "./format.js";

/** What docs/team.schema.json must hold. After a change to the format, write it with `vitest -u`. */
export const JSON_SCHEMA = { title: "A Victor team", ...toJsonSchema(teamFormat, { typeMode: "input" }) };
