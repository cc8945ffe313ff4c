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

test("a page's form is read, but not what it hides", async () => {
  const html =
    '<p>Name <input value="Ines"> <input type=hidden value=x> <input type=checkbox checked> Paid</p>';
  expect((await read("a.html", html)).pieces[0].text).toMatch(/^Name +Ines +☒ +Paid$/);
});

test("text that would come out wrong or not at all is refused, and a guessed encoding is noted", async () => {
  const page = (charset) => Buffer.from(`<meta charset="${charset}"><p>Un café à côté</p>`, "latin1");
  await expect(read("a.html", page("windows-1251"))).rejects.toThrow(/It is in windows-1251/);
  expect(await read("a.html", page("iso-8859-1"))).toMatchObject({
    pieces: [{ text: "Un café à côté" }],
    note: expect.stringContaining("Windows-1252"),
  });
  const japanese = pdf("0A0B").replace(
    "/Type1 /BaseFont /Helvetica",
    "/Type0 /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Subtype /CIDFontType0 /FontDescriptor << /FontName /A >> >>]",
  );
  const stamped = pdf("Received").replace("trailer", "9 0 obj << /Subtype /Image >> endobj trailer");
  expect((await read("a.pdf", stamped)).gaps).toEqual([expect.stringContaining("run OCR")]);
  await expect(read("a.pdf", japanese)).rejects.toThrow(/one of its fonts/);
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
    expect.stringMatching(/^mixed.pdf: Read in part. These pages .* no text: 2\./),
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
