import { expect, test } from "vitest";
import { storeFiles } from "../../adapters/files/store-files.js";
import { newStore } from "../../core/journal/store.fixture.js";
import { shellConformance } from "../../testing/index.js";
import { virtualShell } from "./index.js";

async function open(contents = {}) {
  const files = storeFiles(await newStore());
  for (const [path, data] of Object.entries(contents)) await files.write(path, data);
  return { files, shell: virtualShell(files) };
}

for (const { name, run } of shellConformance) test(name, async () => run((await open()).shell));

test.each([
  ["grep -rn Zü . | cut -d: -f2-", "2:Zürich\n"],
  ["sed -i s/Oslo/Århus/ notes/a.txt; echo é >> notes/a.txt; cat notes/*", "Århus\nZürich\né\n"],
  ["jq -r .name b.json > name; wc -c < name", "5\n"],
  ["cp -r notes copy && mv copy moved && rm -r notes && find . -type f | sort", "./b.json\n./moved/a.txt\n"],
  [
    "mv notes notes/inner; mv b.json ./b.json; rmdir notes; ls . notes",
    ".:\nb.json\nnotes\n\nnotes:\na.txt\n",
  ],
  ["echo a > /tmp/a; cat /tmp/a missing 2> /dev/null; touch new; ls", "a\nb.json\nnew\nnotes\n"],
  ["cat <<END\n  indented\nEND", "  indented\n"],
  ["echo 'echo ran' > s.sh; chmod +x s.sh; ./s.sh", "ran\n"],
])("%s", async (command, stdout) => {
  const { shell } = await open({ "notes/a.txt": "Oslo\nZürich\n", "b.json": '{"name":"Zoë"}' });
  expect(await shell.run(command)).toMatchObject({ exitCode: 0, stdout });
});

test("bytes that are no text pass through unchanged", async () => {
  const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);
  const { files, shell } = await open({ a: bytes });
  await shell.run("cat a | cat > b; cp b c");
  expect(await files.read("c")).toEqual(bytes);
});

test("a loop that never waits ends", async () => {
  const { shell } = await open();
  expect(await shell.run("while :; do :; done", { timeoutMs: 1 })).toMatchObject({ timedOut: true });
});

test("a clock that jumps ends no command", async () => {
  const { shell } = await open({ a: "[1]" });
  const running = shell.run("sleep 0.2; jq -c . a", { timeoutMs: 60_000 });
  const { now } = Date;
  let days = 0;
  Date.now = () => now() + ++days * 86_400_000;
  const result = await running.finally(() => Object.assign(Date, { now }));
  expect(result).toMatchObject({ stdout: "[1]\n", timedOut: false });
});

test("a write that is refused fails the command", async () => {
  const { shell } = await open({ file: "" });
  const { exitCode, stderr } = await shell.run("echo a > file/below");
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/not a directory/i)]);
});
