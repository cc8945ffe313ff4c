// More jobs that changes are tried on. A model wrote them and their checks.
import { go, jobsOn, node, python, question, rename } from "./checks.mjs";

const nodemailer = jobsOn("npm", "nodemailer", "6.9.16", [
  question("Which port does it connect to if I set neither port nor secure?", /\b587\b/, /\b(25|2525)\b/),
  question(
    "how long are DNS lookups cached for",
    /\b(5|five)[\s-]?min|\b5 \* 60 \* 1000|\b300[\s-]?s|\b300\D?000\b/i,
    /\b30 s/,
  ),
  question(
    "Quanti messaggi invia al massimo una connessione del pool SMTP, di default?",
    /\b(100|cento)\b/i,
    /Infinity|illimitat/i,
  ),
  question("What does package.json use for test coverage?", /\bc8\b/, /\b(nyc|istanbul|jest)\b/i),
  {
    kind: "value",
    prompt: "Our mail server is slow to say hello. Please up the default greeting timeout to 45 seconds.",
    mayChange: ["lib/smtp-connection/index.js"],
    check: node(`const source = require("node:fs").readFileSync("lib/smtp-connection/index.js", "utf8");
      const read = new Function("require", "module", source + "; return [GREETING_TIMEOUT, DNS_TIMEOUT, CONNECTION_TIMEOUT, SOCKET_TIMEOUT];");
      same(read(require("node:module").createRequire(require.resolve("./lib/smtp-connection")), {}), [45000, 30000, 120000, 600000]);`),
  },
  {
    kind: "bug",
    prompt:
      "parseConnectionUrl('smtps://localhost') comes back with secure: false, but smtps URLs should give secure: true. Can you find and fix it?",
    breaks: ["lib/shared/index.js", "options.secure = true;", "options.secure = false;"],
    mayChange: ["lib/shared/index.js"],
    check: node(`const { parseConnectionUrl } = require("./lib/shared");
      same(parseConnectionUrl("smtps://localhost"), { secure: true, host: "localhost" });
      same(["smtps://a:b@mail.test:2465", "smtp://localhost", "direct://"].map((url) => parseConnectionUrl(url).secure), [true, false, undefined]);`),
  },
  {
    kind: "new file",
    prompt:
      "Ajoute un fichier lib/get-domain.js avec une fonction getDomain(address) qui renvoie ce qui suit le @, en minuscules. Exporte-la avec module.exports = getDomain.",
    mayChange: ["lib/get-domain.js"],
    check: node(`const getDomain = require("./lib/get-domain");
      same(["ann@example.com", "Bob.Lee@Mail.Example.ORG"].map((address) => getDomain(address)), ["example.com", "mail.example.org"]);`),
  },
  rename(
    "hasLongerLines reads oddly, let's make it hasLineLongerThan. Don't forget the callers.",
    "hasLongerLines",
    "hasLineLongerThan",
    ["lib/mime-funcs/index.js", "lib/mime-node/index.js"],
    node(`const MimeNode = require("./lib/mime-node");
      same(require("./lib/mime-funcs").hasLineLongerThan("abc", 2), true);
      const encodingOf = (text) => new MimeNode("text/plain").setContent(text).getTransferEncoding();
      same([encodingOf("short"), encodingOf("a".repeat(100))], ["7bit", "quoted-printable"]);`),
  ),
]);

const schedule = jobsOn("pypi", "schedule", "1.2.2", [
  question("Who's listed as the author in setup.py?", /Daniel Bader/),
  question(
    "What should my job function return so that it's removed from the schedule and never runs again?",
    /CancelJob/,
  ),
  question(
    "¿En qué fecha se publicó la versión 1.2.1?",
    /2023-11-01|\b0?1(º|°)? de noviembre,? (del? )?2023|\b0?1\/11\/2023|Nov\w* 0?1(st)?,? 2023|\b1(st)? Nov\w* 2023/i,
  ),
  question(
    "what does idle_seconds give back if there are no jobs at all?",
    /\bNone\b/,
    /returns? `?(0|-1)\b/,
  ),
  {
    kind: "value",
    prompt: 'Change the name of the logger in schedule/__init__.py from "schedule" to "schedule.jobs".',
    mayChange: ["schedule/__init__.py"],
    check: python(
      "import schedule",
      "assert schedule.logger.name == 'schedule.jobs'",
      "schedule.every().day.do(int); schedule.run_all()",
    ),
  },
  {
    kind: "bug",
    prompt: "schedule.every(2).hours.do(job) 现在每 2 分钟就运行一次，而不是每 2 小时。请修复这个问题。",
    breaks: ["schedule/__init__.py", 'self.unit = "hours"', 'self.unit = "minutes"'],
    mayChange: ["schedule/__init__.py", "test_schedule.py"],
    check: python(
      "from datetime import datetime",
      "from schedule import every",
      "for job, minutes in [(every(2).hours, 120), (every(5).hours, 300), (every().hour, 60), (every(3).minutes, 3)]:",
      "  assert round((job.do(int).next_run.timestamp() - datetime.now().timestamp()) / 60) == minutes",
    ),
  },
  {
    kind: "new file",
    prompt:
      "Could you write schedule/helpers.py with count_jobs(scheduler), returning how many jobs the given Scheduler has?",
    mayChange: ["schedule/helpers.py"],
    check: python(
      "from schedule import Scheduler",
      "from schedule.helpers import count_jobs",
      "scheduler = Scheduler(); assert count_jobs(scheduler) == 0",
      "scheduler.every().day.do(int); scheduler.every().hour.do(int); assert count_jobs(scheduler) == 2",
    ),
  },
  rename(
    "_schedule_next_run should be called _plan_next_run. Update every mention of it, tests included.",
    "_schedule_next_run",
    "_plan_next_run",
    ["schedule/__init__.py", "test_schedule.py"],
    python(
      "import schedule",
      "job = schedule.every().day.do(int); job.run(); job._plan_next_run(); assert not job.should_run",
      "tests = open('test_schedule.py', encoding='utf8').read(); compile(tests, 'tests', 'exec')",
      "assert tests.count('._plan_next_run') == 5",
    ),
  ),
]);

const humanize = jobsOn("go", "github.com/dustin/go-humanize", "v1.0.1", [
  question("What Go version does the module declare?", /1\.16\b/, /1\.(1[3-57-9]|2\d)\b/),
  question("How many days count as a month in times.go?", /\b(30|thirty)\b/i, /\b31\b|30\.4/),
  question("Qual função devo usar para formatar um uint64 em unidades IEC, tipo 79 MiB?", /\bIBytes\b/),
  question('Where would I go to change the "a long while" wording? Just tell me the file.', /\btimes\.go\b/),
  {
    kind: "value",
    prompt: "Set LongTime to 50 years.",
    mayChange: ["times.go", "times_test.go"],
    check: go("humanize", "LongTime == 50*Year && Year == 360*Day"),
  },
  {
    kind: "bug",
    prompt: 'Ordinal(12) comes out as "12nd", should be "12th". could you sort that out?',
    breaks: ["ordinals.go", "x%100 != 12", "x%10 != 12"],
    mayChange: ["ordinals.go", "ordinals_test.go"],
    check: go(
      "humanize",
      'Ordinal(12)+Ordinal(112)+Ordinal(2)+Ordinal(122)+Ordinal(11)+Ordinal(23) == "12th112th2nd122nd11th23rd"',
    ),
  },
  {
    kind: "new file",
    prompt:
      'We need a YesNo(b bool) string in this package that returns "yes" or "no". Put it in a new file, yesno.go.',
    mayChange: ["yesno.go", "yesno_test.go"],
    check: (work) =>
      "yesno.go" in work.files && go("humanize", 'YesNo(true) == "yes" && YesNo(false) == "no"')(work),
  },
  rename(
    "Benenne stripTrailingDigits überall in limitDecimals um, auch in den Tests.",
    "stripTrailingDigits",
    "limitDecimals",
    ["ftoa.go", "comma.go", "ftoa_test.go"],
    go(
      "humanize",
      'limitDecimals("1.234", 1) == "1.2" && FtoaWithDigits(2.567, 2) == "2.56" && CommafWithDigits(1234.567, 1) == "1,234.5"',
    ),
  ),
]);

export const jobs = [...nodemailer, ...schedule, ...humanize];
