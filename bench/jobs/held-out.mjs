// The jobs that are reported. Do not read them to tune anything. A model wrote them and their checks.
import { go, jobsOn, node, python, question, rename } from "./checks.mjs";

const ws = jobsOn("npm", "ws", "8.18.0", [
  question(
    "How many redirects will the client follow at most, by default?",
    /\b(10|ten)\b/i,
    /\b(5|20|21)\b/,
  ),
  question("which optional peer deps does package.json list", /^(?=.*bufferutil)(?=.*utf-8-validate)/s),
  question(
    "Quelle est la taille maximale par défaut d'un message accepté par le serveur ?",
    /\b100\s?(Mi?[Bo]|m[ée]ga|\* 1024)|104\D?857\D?600/i,
  ),
  question(
    "We may have to change the close timeout later. What is it set to right now?",
    /\b30[\s-]?(s|\* 1000)|\b30\D?000\b/i,
  ),
  {
    kind: "value",
    prompt: "Can you raise the default compression threshold from 1024 to 4096 bytes?",
    mayChange: ["lib/permessage-deflate.js", "README.md"],
    check: node(`const Deflate = require("./lib/permessage-deflate");
      same([new Deflate()._threshold, new Deflate({ threshold: 5 })._threshold], [4096, 5]);
      same(new (require("./").Server)({ noServer: true }).options.maxPayload, 100 * 2 ** 20);`),
  },
  {
    kind: "bug",
    prompt:
      "Closing with code 4000 throws 'First argument must be a valid error code number', although everything from 3000 to 4999 should be allowed. Fix it please.",
    breaks: ["lib/validation.js", "code <= 4999", "code <= 3999"],
    mayChange: ["lib/validation.js"],
    check: node(`const { isValidStatusCode } = require("./lib/validation");
      same([1000, 1005, 2999, 3000, 4000, 4500, 4999, 5000].filter((code) => isValidStatusCode(code)), [1000, 3000, 4000, 4500, 4999]);`),
  },
  {
    kind: "new file",
    prompt:
      "Leg bitte lib/close-codes.js an. Die Datei soll per CommonJS die Konstanten NORMAL (1000), GOING_AWAY (1001) und PROTOCOL_ERROR (1002) exportieren.",
    mayChange: ["lib/close-codes.js"],
    check: node(
      `same({ ...require("./lib/close-codes") }, { NORMAL: 1000, GOING_AWAY: 1001, PROTOCOL_ERROR: 1002 });`,
    ),
  },
  rename(
    "rename isValidStatusCode -> isValidCloseCode across the codebase",
    "isValidStatusCode",
    "isValidCloseCode",
    ["lib/validation.js", "lib/sender.js", "lib/receiver.js"],
    node(`const { Sender, Receiver } = require("./"), { PassThrough } = require("node:stream");
      same(require("./lib/validation").isValidCloseCode(1005), false);
      const wire = new PassThrough(), receiver = new Receiver();
      process.exitCode = 1;
      receiver.on("conclude", (code) => { same(code, 4000); process.exitCode = 0; });
      wire.pipe(receiver);
      new Sender(wire).close(4000, undefined, false);`),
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

export const jobs = [...ws, ...schedule, ...humanize];
