// npm run bench [-- topic...]: measures each subject in a process of its own, and prints Markdown tables.
import { execFileSync, execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";

const USUAL_TOPICS = [
  "size",
  "agent",
  "graph",
  "search",
  "embed",
  "server",
  "scale",
  "turns",
  "cost",
  "sync",
  "inspector",
  "postgres",
];
/** These run real models, for up to an hour each, so only when they are named. */
const TOPICS = [
  ...USUAL_TOPICS,
  "retrieval",
  "speed",
  "cache",
  "window",
  "tasks",
  "jobs",
  "stages",
  "calls",
  "airgap",
  "optimize",
];
const folder = fileURLToPath(new URL(".", import.meta.url));
const args = process.argv.slice(2);

const rounded = (value) =>
  typeof value === "number" ? Number(value.toPrecision(3)).toLocaleString("en") : (value ?? "");

function printTable(header, rows) {
  const lines = [header, header.map(() => "---"), ...rows].map(
    (cells) => `| ${cells.map(rounded).join(" | ")} |`,
  );
  console.log(`${lines.join("\n")}\n`);
}

function measureApart(topic, subject) {
  console.error(`Measuring ${topic}: ${subject}...`);
  const env = { ...process.env, LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" };
  const options = { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  const result = execFileSync(process.execPath, [process.argv[1], "--one", topic, subject], options);
  console.error(result.trim());
  return JSON.parse(result);
}

async function report(topic) {
  const { subjects, targets, rounds = 1 } = await import(`./${topic}.mjs`);
  const results = {};
  // With several rounds the subjects take turns, and each figure is the best: the highest rate, or the least time.
  for (let round = 0; round < rounds; round++) {
    for (const subject of subjects) {
      const [earlier, row] = [results[subject], measureApart(topic, subject)];
      for (const name in earlier)
        row[name] = (name.endsWith("/s") ? Math.max : Math.min)(earlier[name], row[name]);
      results[subject] = row;
    }
  }
  const columns = Object.keys(results[subjects[0]]);
  printTable(
    [topic, ...columns],
    subjects.map((subject) => [subject, ...columns.map((name) => results[subject][name])]),
  );
  const verdicts = targets(results).map(([name, value, relation, bound]) => {
    const met = relation === ">=" ? value >= bound : value <= bound;
    return [name, value, `${relation} ${bound}`, met ? "met" : "MISSED"];
  });
  printTable(["target", "measured", "wanted", ""], verdicts);
}

if (args[0] === "--one") {
  console.log(JSON.stringify(await (await import(`./${args[1]}.mjs`)).measure(args[2])));
} else {
  const unknown = args.filter((topic) => !TOPICS.includes(topic));
  if (unknown.length) throw new Error(`Unknown topic ${unknown}. The topics are ${TOPICS.join(", ")}.`);
  if (Number.parseInt(process.versions.node, 10) < 22) throw new Error("The peers need Node 22.13 or later.");
  if (!existsSync(`${folder}node_modules`)) execSync("npm ci", { cwd: folder, stdio: ["ignore", 2, 2] });
  console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0].model}\n`);
  for (const topic of args.length ? args : USUAL_TOPICS) await report(topic);
}
