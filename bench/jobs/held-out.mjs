// The jobs that are reported. Do not read them to tune anything. A model wrote them and their checks.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { go, jobsOn, node, python, question, rename } from "./checks.mjs";

const commander = jobsOn("npm", "commander", "12.1.0", [
  question("We're stuck on an old Node at work. What's the minimum version this needs?", /\bv?18\b/),
  question(
    "at how many columns does the help text wrap when no helpWidth is set",
    /\b(80|eighty)\b/i,
    /\b(100|120)\b/,
  ),
  question(
    "InvalidArgumentError の code プロパティには、どんな文字列が入りますか？",
    /commander\.invalidArgument\b/,
  ),
  question(
    "I want an option that the user has to pass, or else parsing fails. Which method do I call?",
    /\b(requiredOption|makeOptionMandatory)\b/,
  ),
  {
    kind: "value",
    prompt: "The typo suggestions are too far-fetched. Bring minSimilarity up to 0.6.",
    mayChange: ["lib/suggestSimilar.js"],
    check: (work) =>
      /\bminSimilarity = 0?\.60?\b/.test(work.files["lib/suggestSimilar.js"]) &&
      node(`const { suggestSimilar } = require("./lib/suggestSimilar");
        same(["inst", "instal", "insxyz"].map((word) => suggestSimilar(word, ["install"]).trim()), ["", "(Did you mean install?)", ""]);
        same(suggestSimilar("configura", ["configurable"]).trim(), "(Did you mean configurable?)");`)(work),
  },
  {
    kind: "bug",
    prompt:
      "Something's off with dashed flags: new Option('--dry-run').attributeName() gives 'dryrun' where I expect 'dryRun'. Please fix.",
    breaks: ["lib/option.js", "word[0].toUpperCase()", "word[0].toLowerCase()"],
    mayChange: ["lib/option.js"],
    check: node(`const { Option } = require("./index.js");
      same(["--dry-run", "--max-old-size <n>", "--no-color", "-v"].map((flags) => new Option(flags).attributeName()), ["dryRun", "maxOldSize", "color", "v"]);`),
  },
  {
    kind: "new file",
    prompt:
      "I keep writing the same option parser, so put it in lib/parseList.js: parseList(value) splits a string on commas and trims each item. Export it as exports.parseList.",
    mayChange: ["lib/parseList.js"],
    check: node(`const { parseList } = require("./lib/parseList");
      same(["a,b", " red , light blue,green ", "one"].map((value) => parseList(value)), [["a", "b"], ["red", "light blue", "green"], ["one"]]);`),
  },
  rename(
    "Cambia el nombre de la función humanReadableArgName a formatArgName en todo el proyecto.",
    "humanReadableArgName",
    "formatArgName",
    ["lib/argument.js", "lib/help.js", "lib/command.js"],
    node(`const { Argument, Command } = require("./index.js");
      same(require("./lib/argument").formatArgName(new Argument("[files...]")), "[files...]");
      const program = new Command("tool");
      const copy = program.command("copy").argument("<from>");
      same([copy.usage(), program.createHelp().subcommandTerm(copy)], ["[options] <from>", "copy <from>"]);`),
  ),
]);

const itsdangerous = jobsOn("pypi", "itsdangerous", "2.2.0", [
  question("Which exception do I catch when a token is older than max_age?", /\bSignatureExpired\b/),
  question("Quel algorithme de hachage Signer utilise-t-il par défaut ?", /sha[\s-]?1\b/i, /\bmd5\b/i),
  question(
    "check pyproject.toml and tell me what build backend this uses",
    /\bflit/i,
    /\b(hatchling|poetry)\b/i,
  ),
  question(
    "In which release was Python 3.6 support dropped?",
    /(?<![\d.])2\.1(\.0)?(?!\.?\d)/,
    /\b2\.1\.[12]\b/,
  ),
  {
    kind: "value",
    prompt: "Make hmac the default key derivation for Signer.",
    mayChange: ["src/itsdangerous/signer.py", "tests/test_itsdangerous/test_serializer.py"],
    check: python(
      "import hashlib, hmac",
      "from itsdangerous import Signer",
      "assert Signer.default_key_derivation == 'hmac'",
      "assert Signer('key', 'salt').derive_key() == hmac.digest(b'key', b'salt', 'sha1')",
      "assert Signer('key', 'salt', key_derivation='django-concat').derive_key() == hashlib.sha1(b'saltsignerkey').digest()",
    ),
  },
  {
    kind: "bug",
    prompt:
      "base64_encode('a') returns b'YQ==' now and the padding is messing up our links. It used to return b'YQ'. Get it working like before.",
    breaks: ["src/itsdangerous/encoding.py", '.rstrip(b"=")', '.lstrip(b"=")'],
    mayChange: ["src/itsdangerous/encoding.py", "tests/test_itsdangerous/test_encoding.py"],
    check: python(
      "from itsdangerous import base64_decode, base64_encode",
      "assert [base64_encode(value) for value in ['a', 'ab', 'abc', bytes([251, 255])]] == [b'YQ', b'YWI', b'YWJj', b'-_8']",
      "assert base64_decode('YQ') == b'a'",
    ),
  },
  {
    kind: "new file",
    prompt:
      "Создай файл src/itsdangerous/mask.py с функцией mask_token(token): она оставляет первые 4 символа строки, а каждый следующий заменяет на *.",
    mayChange: ["src/itsdangerous/mask.py", "tests/test_itsdangerous/test_mask.py"],
    check: python(
      "from itsdangerous.mask import mask_token",
      "assert [mask_token(token) for token in ['abcdefgh', 'user.12345', 'abcd']] == ['abcd****', 'user******', 'abcd']",
    ),
  },
  rename(
    "rename _make_keys_list -> _normalize_keys, and wherever it's imported too",
    "_make_keys_list",
    "_normalize_keys",
    ["src/itsdangerous/signer.py", "src/itsdangerous/serializer.py"],
    python(
      "from itsdangerous import Serializer",
      "from itsdangerous.signer import _normalize_keys",
      "assert _normalize_keys('key') == [b'key']",
      "assert Serializer(['old', 'new']).loads(Serializer('old').dumps([1])) == [1]",
    ),
  ),
]);

/** The module has a TestJob of its own, which gives way to the one that `go` writes. */
const inCron = (condition) => (work) => {
  const tests = join(work.folder, "cron_test.go");
  writeFileSync(tests, readFileSync(tests, "utf8").replace("func TestJob(", "func TestOwnJob("));
  return go("cron", condition)(work);
};

const cron = jobsOn("go", "github.com/robfig/cron/v3", "v3.0.1", [
  question("Legal is asking what license this is under.", /\bMIT\b/, /\b(Apache|BSD|GPL)\b/),
  question("An welchem Wochentag läuft ein Job mit @weekly?", /\b(Sonntag|Sunday|Sun\b)/i, /Montag|Monday/i),
  question("In spec.go, how many years ahead does Next search before it gives up?", /\b(5|five)\b/i),
  question(
    "my specs have a sixth field for seconds, what option do I pass to cron.New for that?",
    /\bWith(Seconds|Parser)\b/,
  ),
  {
    kind: "value",
    prompt:
      "Panic stack traces get cut off in our logs. In chain.go, double the buffer in Recover from 64 KiB to 128 KiB.",
    mayChange: ["chain.go"],
    check: (work) =>
      /\bsize\s*=\s*\(?(128\s*<<\s*10|64\s*<<\s*11|1\s*<<\s*17|128\s*\*\s*1024|131_?072)\)?\s*(\/\/.*)?$/m.test(
        work.files["chain.go"],
      ) && inCron("Recover(DiscardLogger)(FuncJob(func() {})) != nil")(work),
  },
  {
    kind: "bug",
    prompt:
      'A job with the spec "0 9 * * fri" fires on Thursdays instead of Fridays. Track that down and correct it.',
    breaks: ["spec.go", '"fri": 5,', '"fri": 4,'],
    mayChange: ["spec.go", "spec_test.go", "parser_test.go"],
    check: inCron(`func() bool {
        for day, name := range []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"} {
          schedule, err := ParseStandard("0 9 * * " + name)
          if err != nil || schedule.(*SpecSchedule).Dow != 1<<uint(day) { return false }
        }
        return true
      }()`),
  },
  {
    kind: "new file",
    prompt:
      "Crie um arquivo valid.go com a função IsValid(spec string) bool, que retorna true quando ParseStandard aceita o spec sem erro.",
    mayChange: ["valid.go", "valid_test.go"],
    check: (work) =>
      "valid.go" in work.files &&
      inCron('IsValid("*/5 * * * *") && IsValid("@daily") && !IsValid("61 * * * *") && !IsValid("")')(work),
  },
  rename(
    "getBits isn't really a getter. Can we call it bitsInRange instead? The tests need to keep compiling.",
    "getBits",
    "bitsInRange",
    ["parser.go", "parser_test.go"],
    inCron("bitsInRange(1, 5, 2) == 42 && all(dow) == 127|starBit"),
  ),
]);

export const jobs = [...commander, ...itsdangerous, ...cron];
