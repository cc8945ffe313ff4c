import { statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { localFiles } from "../../../targets/node/index.js";
import { workspace } from "../../../targets/node/scratch.fixture.js";
import { scriptedModel } from "../../testing/index.js";
import { callerOf } from "../../tools/caller.fixture.js";
import { harnessOf, rag } from "../index.js";
import { docx, opened, pdf } from "../verticals.fixture.js";
import { readDocument } from "./documents.js";

const read = (path, content) => readDocument(localFiles(workspace({ [path]: content })), path);

test("a form's fields and comments are read with their page", async () => {
  const field = (entries, rect = "0 0 9 9") => `/Subtype /Widget /Rect [${rect}] ${entries}`;
  const states = "/AP << /N << /Yes << >> /Off << >> >> >>";
  const annotations = [
    field("/FT /Tx /T (f1) /V (Ines Holm)", "150 695 300 715"),
    field("/FT /Tx /T (f2) /TU (Town) /V <FEFF004D0061006C006D00F6>"),
    field("/FT /Tx /T (blank)"),
    field("/FT /Tx /T (pin) /Ff 8192 /V (1234)"),
    field(`/FT /Btn /T (insured) /V /Yes ${states}`),
    field(`/FT /Btn /T (injured) /V /Off ${states}`),
    field("/FT /Ch /T (country) /Opt [[(SE) (Sweden)] [(NO) (Norway)]] /V (SE)"),
    "/Subtype /FreeText /Rect [0 0 9 9] /Contents (Paid in cash)",
  ];
  const { pieces } = await read("a.pdf", pdf("Cover", { text: "Name:", annotations }));
  expect(pieces[1].text.split("\n")).toEqual([
    "Name:",
    "Comment: Paid in cash",
    'f1 (beside "Name"): Ines Holm',
    "Town: Malmö",
    "insured: checked",
    "injured: not checked",
    "country: Sweden",
  ]);
});

test("whatever was not searched is named, also in an answer", async () => {
  const { run, root } = opened(rag, {
    "mixed.pdf": pdf("Cover", ""),
    "letter.docx": docx("Dear Ines", { "word/header1.xml": "<hdr/>" }),
    "app.html": "<div id=root></div><script>start()</script>",
    "talk.pptx": "PK",
    "prices.csv": "a,b",
    ".gitignore": "private/",
    "private/a.md": "Zebras",
  });
  symlinkSync("private/a.md", join(root, "link.md"));
  const { answer, unread } = await run("answer", { question: "Zebras?" });
  expect(unread.toSorted()).toEqual([
    expect.stringMatching(/^app.html: It has no text/),
    "letter.docx: Read in part. Its page headers are not read.",
    "link.md",
    expect.stringMatching(/^mixed.pdf: Read in part. These pages have no text: 2\./),
    "prices.csv",
    "private/",
    "talk.pptx: Save it as .docx or .pdf.",
  ]);
  expect(answer).toMatch(/found no passage.*Not searched: .*mixed.pdf/);
});

test("a search sees an edit that keeps the size and time, and says when a file can no longer be read", async () => {
  const root = workspace({ "a.pdf": pdf("Ferry at 9") });
  const { call } = callerOf(harnessOf(rag, { files: localFiles(root), model: scriptedModel([]) }).tools);
  const path = join(root, "a.pdf");
  const after = async (content) => {
    const { atime, mtime } = statSync(path);
    writeFileSync(path, content);
    utimesSync(path, atime, mtime);
    return JSON.parse(await call("search_documents", { query: "ferry" }));
  };
  for (const text of ["Ferry at 9", "Ferry at 7"]) expect(await after(pdf(text))).toMatchObject([{ text }]);
  for (const _ of [1, 2])
    expect(await after(pdf(""))).toMatchObject([{ text: "", unread: expect.stringMatching(/^a.pdf: /) }]);
});
