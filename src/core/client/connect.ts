import type { Agent } from "../agent/agent.js";
import type { Link, WaitingThread } from "../agent/stored/link.js";
import type { ListedThread } from "../agent/stored/search.js";
import { checkCounts, invalidArgument } from "../errors.js";
import { checkOptions } from "../options.js";
import type { ThreadStatus } from "../ports/store.js";
import { type ServerLinkOptions, serverLink } from "./server-link.js";
import { ClientThread, type ThreadOptions } from "./thread.js";

/** The most threads that a server lists in one response. */
const PAGE = 200;

/** Says which threads `client.threads()` returns. */
export interface ThreadsQuery {
  /** Only the threads that have each of these words in their title or messages. */
  search?: string;
  /** The last thread of the page before, or a time in milliseconds. */
  before?: Pick<ListedThread, "thread" | "updatedAt"> | number;
  /** The default is 50. A shorter list is the last page. */
  limit?: number;
  status?: ThreadStatus;
  /** For staff: whose threads to list. */
  owner?: string;
}

/** The threads of one server or agent. `connect()` makes one. */
export class Client {
  /** @internal */
  constructor(private readonly link: Link) {}

  /** The thread with this id, which need not exist yet. Nothing is read before `load` or `send`. */
  thread(id: string, options: ThreadOptions = {}): ClientThread {
    checkOptions("thread()", options, ["tools", "owner", "onEvent"]);
    if (typeof id !== "string" || /^\.{0,2}$/.test(id))
      throw invalidArgument('A thread needs an id that is more than dots, such as "t1".');
    return new ClientThread(id, this.link.thread(id, options.owner), options);
  }

  /** Lists threads, the latest first. */
  async threads(query: ThreadsQuery = {}): Promise<ListedThread[]> {
    checkOptions("threads()", query, ["search", "before", "limit", "status", "owner"]);
    const { before, limit = 50, ...rest } = query;
    checkCounts(1, { limit });
    const threads: ListedThread[] = [];
    let next = typeof before === "object" ? `${before.updatedAt}:${before.thread}` : before?.toString();
    do {
      const page = await this.link.search({
        ...rest,
        before: next,
        limit: Math.min(limit - threads.length, PAGE),
      });
      threads.push(...page.threads);
      next = page.next;
    } while (next && threads.length < limit);
    return threads;
  }

  /** For staff: the threads of all owners that wait for a person, with their interrupts. */
  async waiting(page: { limit?: number; offset?: number } = {}): Promise<WaitingThread[]> {
    checkOptions("waiting()", page, ["limit", "offset"]);
    return this.link.waiting(page);
  }

  /** The choices for `thread.choose()`, by name. The first of each list is the default. */
  settings(): Promise<Record<string, string[]>> {
    return this.link.settings();
  }
}

/**
 * Makes a client for the server at `url`, which is where `createApp` or `createObjectApp` is mounted, or for an
 * agent in the same page. It does nothing until it is used.
 *
 * @example
 * ```ts
 * import { connect } from "victor-edge/client";
 *
 * const thread = connect("https://shop.example/agent").thread("t1");
 * thread.subscribe((view) => console.log(view.status, view.messages));
 * await thread.load();
 * await thread.send("Hello");
 * ```
 */
export function connect(url: string | URL, options?: ServerLinkOptions): Client;
export function connect<Context>(agent: Agent<Context, never>, options?: { context?: Context }): Client;
export function connect(to: string | URL | Agent<never, never>, options: object = {}): Client {
  if (typeof to === "string" || to instanceof URL) {
    checkOptions("connect()", options as ServerLinkOptions, ["headers", "fetch"]);
    return new Client(serverLink(`${to}`, options));
  }
  if (!to?.link) throw invalidArgument("connect() takes the address of a server, or an agent.");
  const local = options as { context?: unknown };
  checkOptions("connect(agent)", local, ["context"]);
  return new Client(to.link(local.context));
}
