import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { ulid } from "ulid";
import {
  type EvaluateOptions,
  evaluate,
  optimize,
  PromptLibrary,
  type Report,
  reportPage,
  reportSummary,
  reportTable,
  rubricScorer,
  type Scorer,
  scorers,
} from "../../../../src/core/evaluation/index.js";
import { hasResults } from "../../../../src/core/evaluation/memo.js";
import { spelled } from "../../../../src/core/evaluation/report.js";
import { getOrCreate } from "../../../../src/core/get-or-create.js";
import { getOwn, tryParseJson } from "../../../../src/core/json.js";
import type { Model } from "../../../../src/core/ports/model.js";
import type { Store } from "../../../../src/core/ports/store.js";
import { openIndex } from "../../../../src/embeddings/search/search-index.js";
import { chooseEmbedder, wantsEmbedder } from "../choose-embedder.js";
import { chooseModel } from "../choose-model.js";
import { withThreads } from "../data.js";
import { EXIT, usageError } from "../exit.js";
import { type Flags, OF_OWN_AGENT } from "../flags.js";
import { localAgent } from "../local-agent.js";
import { openChoice } from "../open-choice.js";
import { BUILT_IN } from "../own-agent.js";
import { progressBar } from "../progress.js";
import { stopSignal, windDown } from "../signals.js";
import { note, print, printJson, printTable } from "../terminal.js";
import { readText } from "../text-file.js";
import { loadExports } from "../workflow/load.js";
import { hasFailedTest, nameFailures } from "./failures.js";
import { harnessOf, loadSuite, type Suite } from "./suite.js";
import { hasSaved, type Tested, testedAgent } from "./tested.js";
import { harnessIn } from "./vertical.js";

type Exported = Partial<Pick<EvaluateOptions, "harnesses" | "scorers">>;

/** What both commands work with. */
interface Setup
  extends Pick<EvaluateOptions, "cases" | "scorers" | "concurrency" | "signal" | "onProgress" | "name"> {
  store: Store;
  models: Model[];
  harnesses: NonNullable<EvaluateOptions["harnesses"]>;
  open(name: string): Promise<Model>;
}

export async function runEvaluation(file: string | undefined, flags: Flags): Promise<number> {
  if (flags.agent && flags.vertical && flags.agent !== BUILT_IN)
    throw usageError("Give --agent or --vertical, and not both.");
  const [misplaced] =
    flags.vertical || flags.agent === BUILT_IN ? [] : OF_OWN_AGENT.filter((name) => flags[name]);
  if (misplaced) throw usageError(`--${misplaced} is for --agent ${BUILT_IN}, or a --vertical.`);
  const local = flags.vertical && !flags.agent ? await localAgent({ ...flags, yes: true }) : undefined;
  const suite: Suite = file ? loadSuite(file) : { cases: [...(local?.vertical?.cases ?? [])] };
  if (!suite.cases.length) throw usageError("Name a file of cases, or a --vertical that has its own.");
  if (flags.html) checkPage(flags.html);
  const baseline = flags.baseline ? readReport(flags.baseline) : undefined;
  const tested = await testedAgent(suite, flags);
  return withSetup(suite, flags, tested, async ({ open: _, ...setup }) => {
    const scratch = await mkdtemp(join(tmpdir(), "victor-eval-"));
    const harnesses = local ? { [`${flags.vertical}`]: harnessIn(scratch, local) } : setup.harnesses;
    const report = await evaluate({
      ...setup,
      harnesses,
      repeats: suite.repeats,
      baseline,
      context: tested?.context,
      runs: flags.html ? setup.store : undefined,
    }).finally(() => rm(scratch, { recursive: true }));
    if (flags.json) printJson(report);
    else {
      print(`${reportSummary(report)}\n`);
      printTable(reportTable(report));
    }
    if (flags.html) await writeFile(flags.html, reportPage(report), { mode: 0o600 });

    nameFailures(report);
    const isTest = hasSaved(suite) && (!!baseline || report.rows.length === 1);
    if (isTest && hasFailedTest(report, baseline)) return EXIT.regressed;
    const isCompared = report.rows.some(
      ({ judgement }) => judgement?.against === "baseline" && (isTest || judgement.difference),
    );
    if (baseline && !isCompared)
      throw usageError(
        `${flags.baseline} shares too few models, harnesses or cases with this run to compare. It takes five cases.`,
      );
    if (report.rows.some(({ judgement }) => judgement?.verdict === "reject")) return EXIT.regressed;
    return report.rows.some(({ errors }) => errors) ? EXIT.failed : EXIT.done;
  });
}

export function runOptimization(file: string, flags: Flags): Promise<number | void> {
  const suite = loadSuite(file);
  if (!suite.optimize) throw usageError(`${file} has no "optimize", with its "sections" and "budget".`);
  const { sections, teacher, ...search } = suite.optimize;
  const libraryIn = (store: Store) =>
    new PromptLibrary(store, basename(file).replace(/\.\w+$/, ""), sections);
  if (flags.rollback)
    return withThreads(flags, "existing", async (store) =>
      print(`Now at version ${await libraryIn(store).rollback()}.`),
    );

  return withSetup(suite, flags, undefined, async ({ models: [model], harnesses, open, store, ...setup }) => {
    const [first = {}] = Object.values(harnesses);
    const result = await optimize({
      ...setup,
      ...search,
      model: model as Model,
      teacher: teacher ? await open(teacher) : undefined,
      library: libraryIn(store),
      // It loads nothing unless there are examples to look up.
      index: await openIndex({ embedder: wantsEmbedder(flags) ? chooseEmbedder(flags) : "none" }),
      harness: async (own, item) => ({
        ...(typeof first === "function" ? await first(item, model as Model) : first),
        system: Object.values(own).join("\n\n"),
      }),
    });
    if (flags.json) return printJson(result);
    for (const [name, text] of Object.entries(result.sections)) print(`${name}:\n${text}\n`);
    if (result.examples)
      print(`Each input is shown the ${result.examples} training cases that are most like it.\n`);
    print(
      `On ${result.before.count} test cases: ${spelled(result.before)} before, ${spelled(result.after)} after.`,
    );
    print(
      result.version
        ? `Promoted as version ${result.version} of the library "${libraryIn(store).name}". --rollback takes that back.`
        : "Not promoted: the test cases do not show that it is better.",
    );
    if (result.validation.length === 1)
      note("No other prompt got as far as the validation cases. A larger budget would try more.", "yellow");
    const hasAnswers = suite.cases.some(({ expected }) => expected !== undefined);
    if (!result.version && !result.examples && search.method !== "nearest" && hasAnswers)
      note('A small model often gains more from examples than from instructions. Try "method: nearest".');
  });
}

function withSetup<T>(
  suite: Suite,
  flags: Flags,
  tested: Tested | undefined,
  work: (setup: Setup) => Promise<T>,
): Promise<T> {
  return withThreads(flags, "create", async (store) => {
    if (flags.resume && !(await hasResults(store, flags.resume)))
      throw usageError(
        `No results are kept under "${flags.resume}". Check the id, or start without --resume.`,
      );
    const opened = new Map<string | undefined, Promise<Model>>();
    // --base-url is for the models that are tested. A judge or a teacher is at its provider's usual address.
    const open = (name?: string, isTested = false) =>
      getOrCreate(
        opened,
        name,
        async () =>
          (
            await openChoice(
              await chooseModel(
                name ? { model: name, "base-url": isTested ? flags["base-url"] : undefined } : flags,
              ),
            )
          ).model,
      );
    try {
      const exported = (await loadExports(flags)) as Exported;
      const models: Model[] = [];
      if (flags.models && flags.profile) throw usageError("Give --model or --profile, and not both.");
      const isChosen = flags.model || flags.profile;
      if (tested?.model && !isChosen && !suite.models) models.push(tested.model);
      else
        for (const name of flags.models ?? ((!isChosen && suite.models) || [undefined]))
          models.push(await open(name, true));
      const known = {
        ...scorers,
        rubric: rubricScorer({ model: suite.judge ? await open(suite.judge) : (models[0] as Model) }),
        ...exported.scorers,
      };
      const usual = exported.scorers
        ? Object.keys(exported.scorers)
        : [hasSaved(suite) ? "both" : suite.cases.every(({ calls }) => calls) ? "calls" : "contains"];
      const chosen = (suite.scorers ?? usual).map((name) => {
        const scorer = getOwn<Scorer>(known, name.toLowerCase()) ?? getOwn<Scorer>(known, name);
        if (scorer) return [name, scorer];
        throw usageError(`There is no scorer "${name}". Use ${Object.keys(known).join(", ")}.`);
      });
      const written = Object.entries(
        suite.harnesses ?? (exported.harnesses || tested ? {} : { plain: {} }),
      ).map(([name, harness]) => [name, harnessOf(harness)]);

      const { resume: name = ulid() } = flags;
      note(`If this is interrupted, go on with --resume ${name}`, "dim");
      const bar = progressBar();
      return await work({
        ...{
          store,
          name,
          models,
          open,
          cases: suite.cases,
          concurrency: suite.concurrency,
          signal: stopSignal(),
        },
        harnesses: { ...tested?.harnesses, ...Object.fromEntries(written), ...exported.harnesses },
        scorers: Object.fromEntries(chosen),
        onProgress: ({ done, total }) => bar("Running", done, total, `${total} trials`),
      });
    } finally {
      for (const model of opened.values()) await windDown(model.then((own) => own.close?.()));
    }
  });
}

/** Before the run, which may take hours. */
function checkPage(file: string): void {
  if (!existsSync(dirname(file))) throw usageError(`--html needs the folder ${dirname(file)}.`);
  if (existsSync(file) && !/\.html?$/i.test(file))
    throw usageError(`--html would replace ${file}. Name an .html file.`);
}

function readReport(file: string): Report {
  const report = tryParseJson(readText(file)) as Partial<Report> | undefined;
  if (Array.isArray(report?.rows) && report.rows.every((row) => row?.byCase)) return report as Report;
  throw usageError(`${file} is not a report. Make one with: victor eval FILE --json > ${file}`);
}
