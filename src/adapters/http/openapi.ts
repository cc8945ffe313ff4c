import { describeSchema } from "../../core/agent/schema.js";
import { type Route, takesOwner } from "./routes.js";

const text = { type: "string" };
const ERROR = {
  description: "A refusal or a failure",
  content: {
    "application/json": {
      schema: {
        type: "object",
        properties: { error: { type: "object", properties: { code: text, message: text } } },
      },
    },
  },
};

export function openApiOf(routes: readonly Route[], isSecured: boolean): object {
  const paths: Record<string, Record<string, object>> = {
    "/health": {
      get: {
        summary: "Say that the server is up",
        security: [],
        responses: { 200: { description: "It is" } },
      },
    },
  };
  for (const { method, path, summary, body, query, streams } of routes) {
    const inPath = Array.from(path.matchAll(/:(\w+)/g), ([, name]) => ({
      name,
      in: "path",
      required: true,
      schema: text,
    }));
    const names = [...Object.keys(query?.entries ?? {}), ...(takesOwner(path) ? ["owner"] : [])];
    const inQuery = names.map((name) => ({ name, in: "query", schema: text }));
    const content = {
      "application/json": { schema: { type: "object" } },
      ...(streams && { "text/event-stream": { schema: text } }),
    };
    const operation = {
      summary,
      parameters: [...inPath, ...inQuery],
      requestBody: body && {
        required: true,
        content: { "application/json": { schema: describeSchema(body, path) } },
      },
      responses: { "2XX": { description: "The result, or 204 if there is none", content }, default: ERROR },
    };
    const key = path.replace(/:(\w+)/g, "{$1}");
    paths[key] = { ...paths[key], [method]: operation };
  }
  return {
    openapi: "3.1.0",
    info: { title: "victor-edge", version: "1" },
    paths,
    components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    security: isSecured ? [{ bearer: [] }] : [],
  };
}
