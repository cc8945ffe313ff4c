import { strFromU8, unzipSync } from "fflate";
import { describe, expect, test, vi } from "vitest";
import { storeFiles } from "../../../src/adapters/files/store-files.js";
import { sourcesOf } from "./answer.ts";
import { exportZip } from "./export.ts";
import { importFiles } from "./import.ts";
import { conflictsIn, newNote, titleOf } from "./note.ts";
import { device, notesOf, seeded, textsOf } from "./notebook.fixture.ts";
import { moveOldNotes } from "./old-notes.ts";

// The example's own package.json hides the package from here. The browser's tests use the built one.
vi.mock("victor-edge", () => ({}));
vi.mock("victor-edge/embeddings", () => import("../../../src/embeddings/search/search-index.js"));

async function twoTabs() {
  const { tab, files } = device();
  const first = await tab();
  await first.add([newNote("n", { title: "Plan", text: "old" })]);
  return { first, second: await tab(), tab, files };
}

describe("the notebook", () => {
  test("keeps both versions of a note that two tabs changed, and each tab stays with its own", async () => {
    const { first, second } = await twoTabs();
    second.open("n");
    first.edit("n", { text: "first" });
    second.edit("n", { text: "second" });
    await Promise.all([first.save(), second.save()]);
    second.edit(second.state.get().open.id, { text: "second, and more" });
    await second.save();
    await first.load();
    expect(textsOf(first)).toEqual(["first", "second, and more"]);
    expect(conflictsIn(notesOf(first)).get("n")).toHaveLength(2);
  });

  test.each([true, false])("follows a version that a sync moved (with a draft: %s)", async (isTyping) => {
    const { first, files } = await twoTabs();
    first.open("n");
    if (isTyping) first.edit("n", { text: "old, and more" });
    await files.write("n (conflict ab12cd).json", await files.read("n.json"));
    await files.write("n.json", JSON.stringify(newNote("n", { text: "theirs", version: "2" })));
    await first.load();
    await first.save();
    const text = isTyping ? "old, and more" : "old";
    expect(first.state.get().open).toMatchObject({ id: "n (conflict ab12cd)", text });
    expect(textsOf(first)).toEqual([text, "theirs"]);
  });

  test("sees no conflict in two equal versions", async () => {
    const { first, files } = await twoTabs();
    await files.write("n (conflict ab12cd).json", await files.read("n.json"));
    await first.load();
    expect(notesOf(first).map(({ id }) => id)).toEqual(["n"]);
    expect(await files.list(".")).toHaveLength(2); // A sync that is under way may still need the copy.
    first.edit("n", { text: "new" });
    await first.save();
    await first.load();
    expect(textsOf(first)).toEqual(["new"]);
  });

  test("keeps a draft that cannot be stored, and stores it later", async () => {
    const { first, files, tab } = await twoTabs();
    vi.spyOn(files, "write").mockRejectedValueOnce(new Error("Full"));
    first.edit("n", { text: "new" });
    await first.save();
    expect(first.state.get()).toMatchObject({
      isSaved: false,
      error: { message: "Full" },
      notes: [{ text: "new" }],
    });
    await first.save();
    expect(first.state.get()).toMatchObject({ isSaved: true, error: undefined });
    expect(textsOf(await tab())).toEqual(["new"]);
  });

  test("finds no conflict in the draft of a tab that closed during a save", async () => {
    const { first, second, files } = await twoTabs();
    const { write } = files;
    let left;
    vi.spyOn(files, "write").mockImplementationOnce((...args) => {
      first.edit("n", { text: "ab" });
      left = first.kept();
      return write(...args);
    });
    first.edit("n", { text: "a" });
    await first.save();
    second.adopt(left);
    await second.save();
    expect(textsOf(second)).toEqual(["ab"]);
  });

  test("does not erase a note that another tab has restored", async () => {
    const { first, second } = await twoTabs();
    first.edit("n", { isTrashed: true });
    await first.save();
    await second.load();
    second.edit("n", { isTrashed: false });
    await second.save();
    await first.erase(["n"]);
    expect(notesOf(first)).toMatchObject([{ text: "old", isTrashed: false }]);
  });

  test("loses no word, however two tabs type, save and load", async () => {
    for (let seed = 1; seed <= 20; seed++) {
      const { first, second, tab } = await twoTabs();
      const [random, words, pending] = [seeded(seed), [], []];
      for (const notebook of [first, second]) notebook.open("n");
      for (let step = 0; step < 40; step++) {
        const notebook = random(2) ? first : second;
        const { id, text } = notebook.state.get().open;
        const action = random(4);
        if (action < 2) notebook.edit(id, { text: `${text} ${words[words.push(`<${step}>`) - 1]}` });
        else pending.push(action === 2 ? notebook.save() : notebook.load());
        for (let ticks = random(60); ticks; ticks--) await undefined;
      }
      await Promise.all([...pending, first.save(), second.save()]);
      const all = textsOf(await tab()).join();
      expect(
        words.filter((word) => !all.includes(word)),
        `seed ${seed}`,
      ).toEqual([]);
    }
  });
});

test("old notes are moved once, and their files go only at a later start", async () => {
  const { store, tab, files } = device();
  const [old, notebook] = [storeFiles(store, { name: "old" }), await tab()];
  await old.write("Car%2Fservice%20100%25.md", "Friday");
  await old.write("Garden.md", "Water");
  const move = () => moveOldNotes(old, notebook, store.records);

  const { write } = files;
  vi.spyOn(files, "write").mockImplementationOnce(write).mockRejectedValueOnce(new Error("Full"));
  await expect(move()).rejects.toThrow("Full");
  expect(await old.list(".")).toHaveLength(2);
  const [{ id, title }] = notesOf(notebook);
  expect(title).toBe("Car/service 100%");
  notebook.edit(id, { isTrashed: true });
  await notebook.erase([id]);

  await move();
  await move();
  expect(notesOf(notebook)).toMatchObject([{ title: "Garden", text: "Water" }]);
  expect(await old.list(".")).toEqual([]);
});

const chosen = (contents) =>
  Object.entries(contents).map(([path, content]) =>
    Object.assign(new File([content], path.split("/").at(-1)), { webkitRelativePath: path }),
  );
const summaryOf = (notes) => notes.map((note) => [note.folder, titleOf(note), note.text]).sort();

describe("a folder of Markdown", () => {
  const FOLDER = {
    "v/Plain.md": "Café\nau lait",
    "v/win/Plain.MD": "\ufeffCafé\r\nau lait",
    "v/win/wide/Plain.markdown": Buffer.from("\ufeffCafé\r\nau lait", "utf16le"),
    "v/2024-post.md": "---\r\ntitle: 007\r\ntags: [a] # kept\r\n---\r\nBody",
    "v/Rule.md": "---\nNot: [yaml\n---\nBody",
    "v/Empty.md": "",
    "v/latin.md": Buffer.from("Café au lait", "latin1"),
    "v/no-mark.md": Buffer.from("Text", "utf16le"),
    "v/huge.md": "a".repeat(2e6 + 1),
    "v/photo.png": "PNG",
    "v/.git/HEAD": "",
    "v/.git/a/b.md": "",
  };

  test("is read as it was saved, and what is left out is named", async () => {
    const notebook = await device().tab();
    const { added, leftOut } = await importFiles(chosen(FOLDER), notebook);
    expect(added).toBe(6);
    expect(summaryOf(notesOf(notebook))).toEqual([
      ["", "007", "---\ntitle: 007\ntags: [a] # kept\n---\nBody"],
      ["", "Empty", ""],
      ["", "Plain", "Café\nau lait"],
      ["", "Rule", FOLDER["v/Rule.md"]],
      ["win", "Plain", "Café\nau lait"],
      ["win/wide", "Plain", "Café\nau lait"],
    ]);
    expect(Object.fromEntries(leftOut)).toEqual({
      "latin.md": expect.stringContaining("not UTF-8"),
      "no-mark.md": expect.stringContaining("not UTF-8"),
      "huge.md": "It is larger than 2 MB.",
      "photo.png": "It is not Markdown.",
      ".git/": "It is hidden.",
    });
    const files = unzipSync(exportZip(notesOf(notebook)));
    expect(strFromU8(files["Notes/2024-post.md"])).toBe(FOLDER["v/2024-post.md"].replaceAll("\r", ""));
  });

  test("adds nothing the second time, and undoes no edit", async () => {
    const notebook = await device().tab();
    await importFiles(chosen(FOLDER), notebook);
    for (const { id } of notesOf(notebook)) notebook.edit(id, { text: "edited" });
    expect(await importFiles(chosen(FOLDER), notebook)).toMatchObject({ added: 0, known: 6 });
    expect(textsOf(notebook)).toEqual(Array(6).fill("edited"));
  });

  test("gets safe names in an export, and comes back the same", async () => {
    const TITLES = [
      "",
      "a",
      "A",
      "a (2)",
      "../b",
      "CON",
      "nul.txt",
      ".env",
      "Why? ",
      "x: #y",
      "日".repeat(99),
      "true",
    ];
    const TEXTS = ["", "Text\n", "# Heading", "---\nA rule\n---\n", "😀"];
    for (let seed = 1; seed <= 4; seed++) {
      const random = seeded(seed);
      const pick = (list) => list[random(list.length)];
      const notes = Array.from({ length: 15 }, (_, id) =>
        newNote(`${id}`, { title: pick(TITLES), text: pick(TEXTS), folder: pick(["", "a/b"]), updatedAt: 0 }),
      );
      const files = unzipSync(exportZip([...notes, newNote("gone", { isTrashed: true })]));
      expect(new Set(Object.keys(files).map((path) => path.toLowerCase())).size).toBe(15);
      for (const name of Object.keys(files).flatMap((path) => path.split("/"))) {
        expect(name).not.toMatch(/[<>:"\\|?*]|^\.|[. ]$|^(con|nul)\./i);
        expect(Buffer.byteLength(name)).toBeLessThan(256);
      }

      const [here, elsewhere] = [await device().tab(), await device().tab()];
      await importFiles(chosen(files), elsewhere);
      expect(summaryOf(notesOf(elsewhere))).toEqual(summaryOf(notes));
      await here.add(notes);
      expect(await importFiles(chosen(files), here)).toMatchObject({ added: 0, known: 15 });
    }
  });

  test("keeps a new title, and the rest of the front matter", () => {
    const note = newNote("n", { title: "New", text: "---\ntitle: Old\ntags: [a]\n---\nBody" });
    const text = strFromU8(unzipSync(exportZip([note]))["Notes/New.md"]);
    expect(text).toBe("---\ntitle: New\ntags: [a]\n---\nBody");
  });
});

const PASSAGES = [
  { title: "Garden", text: "The tomatoes need water every second day." },
  { title: "Car", text: "The mechanic comes on Friday to change the tyres, at 10:40." },
  { title: "Lentil soup", text: "It takes forty minutes to cook." },
];

test.each([
  ["When does the mechanic come?", "The mechanic comes on Friday.", ["Car"]],
  ["Does the mechanic come on Friday?", "Yes, the mechanic comes on Friday.", ["Car"]],
  ["What takes forty minutes?", "The lentil soup.", ["Lentil soup"]],
  ["What is to do?", "Change the tyre on Friday, and water the tomatoes.", ["Car", "Garden"]],
  ["What does the mechanic cost?", "The notes do not say what the mechanic costs.", []],
  ["When does the mechanic come?", "The mechanic comes on Monday.", []],
  ["When is my dentist appointment?", "Your dentist appointment is on Friday.", []],
  ["How long does the soup take?", "The soup takes 40 minutes to cook.", ["Lentil soup"]],
  ["When?", "", []],
])("%s %s It rests on %j", async (question, answer, titles) => {
  expect((await sourcesOf(answer, question, PASSAGES)).map(({ title }) => title)).toEqual(titles);
});
