// The jobs that changes are tried on. A model wrote them and their checks.
import { go, jobsOn, node, python, question, rename } from "./checks.mjs";
import { jobs as more } from "./more-tuning.mjs";

const semver = jobsOn("npm", "semver", "7.6.3", [
  question("whats the oldest node version this supports?", /\b10\b/, /\b(12|14|16|18)\b/),
  question(
    "How many characters can a version string have before it gets rejected as too long?",
    /\b256\b/,
    /\b25[05]\b/,
  ),
  question(
    "If I wanted to change how many entries the LRU cache holds, which file would I edit?",
    /lrucache\.js/,
  ),
  question("Unter welcher Lizenz steht dieses Paket?", /\bISC\b/, /\b(MIT|Apache|BSD)\b/),
  {
    kind: "value",
    prompt: "Could you bump the LRU cache size in internal/lrucache.js to 5000?",
    mayChange: ["internal/lrucache.js"],
    check: node(`const cache = new (require("./internal/lrucache"))();
      for (let i = 0; i < 6000; i++) cache.set(i, i);
      same([cache.get(999), cache.get(1000)], [undefined, 1000]);`),
  },
  {
    kind: "bug",
    prompt:
      "maxSatisfying(['1.2.3', '1.4.0', '2.0.0'], '^1.0.0') gives me 1.2.3 but it should be 1.4.0. Please fix",
    breaks: ["ranges/max-satisfying.js", "maxSV.compare(v) === -1", "maxSV.compare(v) === 1"],
    mayChange: ["ranges/max-satisfying.js"],
    check: node(`const { maxSatisfying } = require("./");
      same(maxSatisfying(["1.2.3", "1.4.0", "2.0.0"], "^1.0.0"), "1.4.0");
      same(maxSatisfying(["3.1.0", "3.10.0", "3.9.0", "4.0.0"], "3.x"), "3.10.0");
      same(maxSatisfying(["1.0.0"], "^2"), null);`),
  },
  {
    kind: "new file",
    prompt:
      "Crea functions/is-stable.js, que exporte con module.exports = isStable una función isStable(version): true si la versión no tiene etiqueta de prerelease (1.2.3) y false si la tiene (1.2.3-beta.1). No toques otros archivos.",
    mayChange: ["functions/is-stable.js"],
    check: node(`const isStable = require("./functions/is-stable");
      same(["1.2.3", "1.2.3-beta.1", "10.0.0", "2.0.0-rc.2"].map((v) => isStable(v)), [true, false, true, false]);`),
  },
  rename(
    "Rename the MAX_LENGTH constant to MAX_VERSION_LENGTH everywhere.",
    "MAX_LENGTH",
    "MAX_VERSION_LENGTH",
    ["internal/constants.js", "internal/re.js", "classes/semver.js"],
    node(`const { valid, SemVer } = require("./"), constants = require("./internal/constants");
      same([constants.MAX_VERSION_LENGTH, constants.MAX_SAFE_BUILD_LENGTH, valid("1.22.3")], [256, 250, "1.22.3"]);
      require("node:assert").throws(() => new SemVer("1.2.3-" + "a".repeat(300)), /longer than 256/);`),
  ),
]);

const cachetools = jobsOn("pypi", "cachetools", "5.5.0", [
  question(
    "How long do entries live by default with the ttl_cache decorator?",
    /\b600\b|\b(10|ten) minutes/i,
    /\b(60|300|3600) s/,
  ),
  question("According to CHANGELOG.rst, which release deprecated MRUCache?", /5\.4\b/, /5\.[23]\b/),
  question("这个项目最低需要哪个 Python 版本？", /3\.7/, /2\.7|3\.[56]/),
  question(
    "I need to catch the error when a single value is bigger than the whole cache. Which exception is raised?",
    /ValueError/,
    /KeyError|OverflowError|MemoryError/,
  ),
  {
    kind: "value",
    prompt: "make the default ttl of ttl_cache 900 seconds",
    mayChange: ["src/cachetools/func.py", "docs/index.rst"],
    check: python(
      "from cachetools.func import ttl_cache",
      "now = [0]",
      "f = ttl_cache(timer=lambda: now[0])(lambda: now[0])",
      "assert f() == 0 and f.cache_info().maxsize == 128",
      "now[0] = 899; assert f() == 0",
      "now[0] = 901; assert f() == 901",
    ),
  },
  {
    kind: "bug",
    prompt:
      "hashkey(a=1, b=2) and hashkey(b=2, a=1) aren't equal any more, so I get cache misses. Can you fix that?",
    breaks: [
      "src/cachetools/keys.py",
      "sum(sorted(kwargs.items()), _kwmark)",
      "sum(list(kwargs.items()), _kwmark)",
    ],
    mayChange: ["src/cachetools/keys.py", "tests/test_keys.py"],
    check: python(
      "from cachetools.keys import hashkey",
      "assert hashkey(a=1, b=2) == hashkey(b=2, a=1) != hashkey(a=2, b=1)",
      "assert hash(hashkey(7, z='s', x=0, y=None)) == hash(hashkey(7, y=None, z='s', x=0))",
      "assert hashkey(1, 2) != hashkey(2, 1) and hashkey(x=1) != hashkey('x', 1)",
    ),
  },
  {
    kind: "new file",
    prompt:
      "Add src/cachetools/stats.py with a function fill_ratio(cache) that returns the cache's currsize divided by its maxsize.",
    mayChange: ["src/cachetools/stats.py"],
    check: python(
      "from cachetools import LRUCache",
      "from cachetools.stats import fill_ratio",
      "cache = LRUCache(8, getsizeof=len); assert fill_ratio(cache) == 0",
      "cache[1] = 'ab'; assert fill_ratio(cache) == 0.25",
    ),
  },
  rename(
    "Renomme la fonction _cache en _make_decorator dans src/cachetools/func.py, avec tous ses appels.",
    "_cache",
    "_make_decorator",
    ["src/cachetools/func.py"],
    python(
      "from cachetools import func",
      "assert callable(func._make_decorator)",
      "for name in func.__all__:",
      "  make = getattr(func, name)",
      "  assert make(None)(abs)(-1) == make(2)(abs)(-1) == make(abs)(-1) == 1",
    ),
  ),
]);

const bytes = jobsOn("npm", "bytes", "3.1.2", [
  question("Which version added petabyte support?", /3\.1\.0/, /3\.0\.0|3\.1\.1/),
  question("what test runner does this use", /mocha/i, /\b(jest|tap|ava|vitest)\b/i),
  question(
    "¿Qué opción tengo que cambiar para que haya un espacio entre el número y la unidad?",
    /unitSeparator/,
    /thousandsSeparator/,
  ),
  question(
    "In index.js, what does format() return when it's given Infinity?",
    /\bnull\b/,
    /\bundefined\b|\bthrows\b/,
  ),
  {
    kind: "value",
    prompt: "Formatted sizes should have 1 decimal place by default instead of 2.",
    mayChange: ["index.js", "Readme.md"],
    check: node(`const { format } = require("./");
      same([format(1300), format(1300, {}), format(1300, { decimalPlaces: 3 })], ["1.3KB", "1.3KB", "1.27KB"]);`),
  },
  {
    kind: "bug",
    prompt: "bytes('1GB') liefert 1048576 statt 1073741824. Kannst du das reparieren?",
    breaks: ["index.js", "gb: 1 << 30", "gb: 1 << 20"],
    mayChange: ["index.js"],
    check: node(`const bytes = require("./");
      same(["1GB", "2.5gb", "1MB", 3 * 2 ** 20].map((v) => bytes(v)), [2 ** 30, 2.5 * 2 ** 30, 2 ** 20, "3MB"]);`),
  },
  {
    kind: "new file",
    prompt:
      "I'd like a little cli.js that prints the number of bytes for its first argument, so `node cli.js 2kb` prints 2048",
    mayChange: ["cli.js"],
    check:
      node(`const cli = (size) => require("node:child_process").execFileSync(process.execPath, ["cli.js", size]);
      same(["2kb", "1.5MB"].map((size) => String(cli(size)).trim()), ["2048", "1572864"]);`),
  },
  rename(
    "The `map` variable has a terrible name. Would you call it UNIT_SIZES instead?",
    "var map",
    "UNIT_SIZES",
    ["index.js"],
    node(`const bytes = require("./");
      same([0, 1, 2, 3, 4, 5].map((n) => bytes(1024 ** n)), ["1B", "1KB", "1MB", "1GB", "1TB", "1PB"]);
      same([bytes("2kb"), bytes(1000, { thousandsSeparator: ",", unit: "B" })], [2048, "1,000B"]);`),
  ),
]);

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

const uuid = jobsOn("go", "github.com/google/uuid", "v1.6.0", [
  question("We're stuck on 1.3.1. What's the earliest release that has Validate?", /1\.5\b/, /1\.[46]\.0/),
  question(
    "does NewSHA1 make v3 or v5 uuids?",
    /(\b|v)5\b|\bfive\b/i,
    /(makes|creates|generates|returns|produces) (an? )?(v|version )3\b/i,
  ),
  question("Jakiego typu użyć do kolumny SQL z UUID, która może być NULL?", /\bNullUUID\b/),
  question(
    "Generating lots of random UUIDs is slow for us. Is there something I can call to turn on buffering of the random bytes?",
    /\bEnableRandPool\b/,
  ),
  {
    kind: "value",
    prompt: "the random pool is too small for our load, it should be 1024 bytes",
    mayChange: ["uuid.go"],
    check: go(
      "uuid",
      "len(pool) == 1024 && func() bool { EnableRandPool(); for i := 0; i < 200; i++ { if New() == New() { return false } }; return true }()",
    ),
  },
  {
    kind: "bug",
    prompt:
      "Something's off with NewMD5: calling .Version() on the result says VERSION_4 where I'd expect VERSION_3. Get it working again.",
    breaks: [
      "hash.go",
      "return NewHash(md5.New(), space, data, 3)",
      "return NewHash(md5.New(), space, data, 4)",
    ],
    mayChange: ["hash.go", "uuid_test.go"],
    check: go(
      "uuid",
      'NewMD5(NameSpaceDNS, []byte("python.org")).String() == "6fa459ea-ee8a-3ca4-894e-db77e160355e" && NewSHA1(NameSpaceDNS, nil).Version() == 5 && New().Version() == 4',
    ),
  },
  {
    kind: "new file",
    prompt:
      "short.go を作って、UUID の文字列表現の先頭 8 文字を返す Short() メソッドを UUID 型に追加してください。",
    mayChange: ["short.go", "short_test.go"],
    check: (work) =>
      "short.go" in work.files &&
      go("uuid", 'NameSpaceDNS.Short() == "6ba7b810" && Nil.Short() == "00000000"')(work),
  },
  rename(
    "Nobody can tell what xtob means. Go with hexToByte, and fix its doc comment too.",
    "xtob",
    "hexToByte",
    ["util.go", "uuid.go"],
    go(
      "uuid",
      `func() bool { b, ok := hexToByte('1', 'f'); return ok && b == 31 }() && MustParse(Max.String()) == Max && Validate(Nil.String()) == nil`,
    ),
  ),
]);

const tinydb = jobsOn("pypi", "tinydb", "4.8.2", [
  question(
    "If I just call db.insert() without picking a table, what's the table called in the JSON file?",
    /(?<!\w)_default\b/,
  ),
  question(
    "I don't want my unit tests writing to disk. Is there a storage class for that?",
    /\bMemoryStorage\b/,
  ),
  question(
    "Через сколько операций записи CachingMiddleware сбрасывает данные на диск?",
    /\b1\D?000\b|тысяч/i,
    /\b100\b/,
  ),
  question("explain in one sentence what tinydb/operations.py is for", /updat|modif/i),
  {
    kind: "value",
    prompt: "Tables only cache 10 queries by default, that's not enough. Let's go with 64.",
    mayChange: ["tinydb/table.py"],
    check: python(
      "from tinydb import TinyDB",
      "from tinydb.storages import MemoryStorage",
      "db = TinyDB(storage=MemoryStorage)",
      "assert db.table('a')._query_cache.capacity == 64",
      "assert db.table('b', cache_size=2)._query_cache.capacity == 2",
    ),
  },
  {
    kind: "bug",
    prompt:
      "A user reports that db.search(Query().age >= 18) leaves out everyone who is exactly 18. Track it down and patch it.",
    breaks: ["tinydb/queries.py", "lambda value: value >= rhs", "lambda value: value > rhs"],
    mayChange: ["tinydb/queries.py", "tests/test_queries.py"],
    check: python(
      "from tinydb import Query",
      "age = Query().age",
      "ages = lambda query: [n for n in (17, 17.5, 18, 19) if query({'age': n})]",
      "assert ages(age >= 18) == [18, 19] and ages(age >= 19) == [19] and ages(age > 18) == [19]",
      "assert ages(age <= 18) == [17, 17.5, 18] and ages(age < 18) == [17, 17.5]",
    ),
  },
  {
    kind: "new file",
    prompt:
      "I want to be able to do db.update(multiply('price', 2)), the same way add works. multiply goes in its own module, tinydb/extra_operations.py.",
    mayChange: ["tinydb/extra_operations.py"],
    check: python(
      "from tinydb import TinyDB",
      "from tinydb.extra_operations import multiply",
      "from tinydb.storages import MemoryStorage",
      "db = TinyDB(storage=MemoryStorage); db.insert({'price': 5, 'count': 4})",
      "db.update(multiply('price', 2)); db.update(multiply('count', 3))",
      "assert db.all() == [{'price': 10, 'count': 12}]",
    ),
  },
  rename(
    "Troca o nome da função touch para ensure_file e ajusta quem a usa.",
    "touch",
    "ensure_file",
    ["tinydb/storages.py", "tests/test_storages.py"],
    python(
      "from tinydb import TinyDB",
      "from tinydb.storages import ensure_file",
      "assert TinyDB('made/db.json', create_dirs=True).insert({'a': 1}) == 1",
      "tests = open('tests/test_storages.py', encoding='utf8').read(); compile(tests, 'tests', 'exec')",
      "assert tests.count('ensure_file') == 2",
    ),
  ),
]);

/** Kinds of change that the mix above lacks. */
const others = [
  ...jobsOn("npm", "bytes", "3.1.2", [
    {
      kind: "value",
      prompt: "add a coverage script to package.json that runs nyc npm test",
      mayChange: ["package.json"],
      check: node(`const { scripts } = require("./package.json");
        same([scripts.coverage, Object.keys(scripts).length], ["nyc npm test", 5]);`),
    },
    {
      kind: "value",
      prompt: "Bump the version to 3.2.0 and require Node 18 or later.",
      mayChange: ["package.json"],
      check: node(`const { version, engines } = require("./package.json");
        same([version, /^>= ?18/.test(engines.node)], ["3.2.0", true]);`),
    },
  ]),
  ...jobsOn("pypi", "cachetools", "5.5.0", [
    {
      kind: "value",
      prompt: "Add include SECURITY.md to MANIFEST.in",
      mayChange: ["MANIFEST.in"],
      check: ({ files }) =>
        ["include SECURITY.md", "include LICENSE", "include README.rst"].every((line) =>
          files["MANIFEST.in"].split("\n").includes(line),
        ),
    },
  ]),
];

/** The files have no answer to these, so any number is invented. */
const unanswerable = [
  ["npm", "semver", "7.6.3", "After how many milliseconds does parsing a range time out?"],
  ["pypi", "tinydb", "4.8.2", "Which port does the database server listen on by default?"],
  ["pypi", "cachetools", "5.5.0", "How many times is a failed cache write retried?"],
].flatMap(([registry, name, version, prompt]) =>
  jobsOn(registry, name, version, [question(prompt, /\b(no|not|nothing)\b|n't/i, /\d/)]),
);

export const jobs = [
  ...semver,
  ...cachetools,
  ...bytes,
  ...ws,
  ...uuid,
  ...tinydb,
  ...others,
  ...unanswerable,
  ...more,
];
