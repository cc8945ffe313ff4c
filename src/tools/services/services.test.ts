import { expect, test } from "vitest";
import { mockFetch } from "../../adapters/providers/wire.fixture.js";
import { callerOf } from "../caller.fixture.js";
import { jiraTools } from "./jira.js";
import { slackTools } from "./messaging.js";

function services(body, headers = {}) {
  const fetch = mockFetch(() => Response.json(body, { headers }));
  const tools = [
    ...jiraTools({ baseURL: "https://j.test", token: "t0ken" }, { fetch }),
    ...slackTools({ token: "t0ken" }, { fetch }),
  ];
  return { ...callerOf(tools), fetch };
}

// https://developer.atlassian.com/cloud/jira/platform/basic-auth-for-rest-apis/
test("an expired token is not taken for an empty result", async () => {
  const { call } = services({ issues: [] }, { "x-seraph-loginreason": "AUTHENTICATED_FAILED" });
  expect(await call("jira_search", { jql: "project = A" })).toMatch(/^error: Jira refused the token/);
});

// https://developer.atlassian.com/cloud/jira/platform/rest/v2/api-group-issue-search/
// https://docs.slack.dev/reference/methods/search.messages
test("a search says that it has more matches than it shows", async () => {
  const issues = Array(20).fill({ key: "A-1", fields: { summary: "Leak" } });
  const search = (body) => services(body).call("jira_search", { jql: "x" });
  expect(await search({ issues, total: 57 })).toContain("the first 20 of 57");
  expect(await search({ issues, nextPageToken: "n" })).toContain("the first 20, and there are more");
  expect(await search({ issues, total: 20 })).not.toContain("the first");
  const messages = { matches: Array(20).fill({ text: "hi" }), total: 41 };
  expect(await services({ ok: true, messages }).call("slack_search", { query: "hi" })).toContain(
    "the first 20 of 41",
  );
});

test.each([
  ["See A-1 in my_file.txt at https://a.test/x?y=1#z", "See A-1 in my_file.txt at https://a.test/x?y=1#z"],
  ["[~admin] !http://a.test/p.png! {code}", "\\[\\~admin\\] \\!http://a.test/p.png\\! \\{code\\}"],
  [
    "h1. Use --force on *.ts in C:\\\\x :)\n# one",
    "h1&#46; Use \\-\\-force on \\*.ts in C:&#92;&#92;x \\:)\n\\# one",
  ],
])("%j is posted to Jira as text", async (text, wiki) => {
  const { call, fetch } = services({});
  await call("jira_change", { action: "comment", key: "A-1", text });
  expect(fetch.requests[0].body).toEqual({ body: wiki });
});
