import type { Middleware } from "../../agent/middleware.js";
import { invalidArgument } from "../../errors.js";
import type { Json } from "../../json.js";
import type { Store } from "../../ports/store.js";
import type { Judgement } from "../oracle.js";
import { checkIndex, type ExampleIndex, type Examples, showingExamples } from "./examples.js";

const NAMESPACE = "victor.prompts";
/** Examples have a record of their own, since a library is read for each new thread. */
const examplesKey = (id: string) => `victor.examples:${id}`;

/** Pieces of prompt text by name, such as `{ main: "Help the customer." }`. `optimize()` rewrites them. */
export type Sections = Readonly<Record<string, string>>;

/** One version of the prompts in a `PromptLibrary`, with the evidence on which `optimize()` promoted it. */
export interface PromptVersion {
  /** Counts from 1. Version 0 is the defaults. */
  version: number;
  /** The sections that differ from the defaults. */
  sections: Sections;
  /** How many of the nearest examples each input is shown, and the id under which they are stored. */
  examples?: { count: number; id: string };
  /** The version that it was judged against. */
  parent: number;
  /** The method of `optimize()` that found it. */
  method: string;
  /** How it compared with its parent on the test cases. */
  judgement: Judgement;
  /** When it was promoted, in milliseconds since 1970. */
  at: number;
}

interface Shelf {
  current: number;
  versions: PromptVersion[];
}

const shelfOf = (stored: unknown) => (stored as Shelf | undefined) ?? { current: 0, versions: [] };

/**
 * Keeps named sections of prompts in a store, with every version that `optimize()` has promoted. It starts
 * from the defaults that you give it.
 */
export class PromptLibrary<Own extends Sections = Sections> {
  #examples: Examples | undefined;

  constructor(
    readonly store: Store,
    readonly name: string,
    private readonly defaults: Own,
  ) {}

  /** Returns the version that is in use, and all its sections. */
  async current(): Promise<{ version: number; sections: Own }> {
    const { current, versions } = await this.#read();
    return { version: current, sections: { ...this.defaults, ...versions[current - 1]?.sections } };
  }

  /** Returns every version that was promoted, oldest first. */
  async history(): Promise<PromptVersion[]> {
    return (await this.#read()).versions;
  }

  /**
   * Returns a function for an agent's `system`, which joins the named sections. A thread keeps the prompt
   * that it began with, so a promotion changes only new threads.
   */
  system(...names: (keyof Own & string)[]): (ctx?: unknown, earlier?: string) => Promise<string> {
    return async (_, earlier) => {
      if (earlier !== undefined) return earlier;
      const { sections } = await this.current();
      return names.map((name) => sections[name]).join("\n\n");
    };
  }

  /**
   * Returns middleware that shows each input the examples that are most like it, if the current version has any.
   * It adds them to `index` when they are first needed.
   */
  examples(index: ExampleIndex): Middleware {
    return showingExamples(checkIndex("library.examples()", index), () => this.currentExamples());
  }

  /** @internal */
  async currentExamples(): Promise<Examples | undefined> {
    const { current, versions } = await this.#read();
    const { examples } = versions[current - 1] ?? {};
    if (!examples) return undefined;
    const items =
      this.#examples?.id === examples.id
        ? this.#examples.items
        : await this.store.records.get(NAMESPACE, examplesKey(examples.id));
    this.#examples = { ...examples, items: items as Examples["items"] };
    return this.#examples;
  }

  /** Goes back to the version that the current one replaced, or to the one named. None is ever removed. */
  rollback(version?: number): Promise<number> {
    return this.#change(({ current, versions }) => {
      const wanted = version ?? versions[current - 1]?.parent;
      if (wanted === undefined)
        throw invalidArgument(`"${this.name}" is at its defaults, so there is nothing to roll back.`);
      if (wanted !== 0 && !versions[wanted - 1])
        throw invalidArgument(`"${this.name}" has versions 0 to ${versions.length}, not ${version}.`);
      return { current: wanted, versions };
    });
  }

  /** @internal Only an optimiser promotes, and only what the oracle has accepted. */
  async promote(
    candidate: Pick<PromptVersion, "sections" | "parent" | "method" | "judgement">,
    shown?: Examples,
  ): Promise<number> {
    if (shown) await this.store.records.write(NAMESPACE, [[examplesKey(shown.id), shown.items]]);
    const examples = shown && { count: shown.count, id: shown.id };
    const sections = Object.fromEntries(
      Object.entries(candidate.sections).filter(([name, text]) => text !== this.defaults[name]),
    );
    return this.#change(({ current, versions }) => {
      if (current !== candidate.parent)
        throw invalidArgument(`"${this.name}" has changed since this run began. Run it again.`);
      const version = versions.length + 1;
      return {
        current: version,
        versions: [...versions, { ...candidate, sections, examples, version, at: Date.now() }],
      };
    });
  }

  async #read(): Promise<Shelf> {
    return shelfOf(await this.store.records.get(NAMESPACE, this.name));
  }

  async #change(change: (shelf: Shelf) => Shelf): Promise<number> {
    return shelfOf(
      await this.store.records.update(
        NAMESPACE,
        this.name,
        (stored) => change(shelfOf(stored)) as unknown as Json,
      ),
    ).current;
  }
}
