import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import type { Client } from "./core/client/connect.js";
import type { ThreadState } from "./core/client/follower.js";
import type { ClientThread, ThreadOptions } from "./core/client/thread.js";
import { checkOptions } from "./core/options.js";

const ACTIONS = ["send", "answer", "stop", "retry", "edit", "rename", "mark", "choose", "delete"] as const;

/** What `useThread()` returns: the thread's state, and its methods, which keep their identity between renders. */
export type UsedThread = ThreadState & Pick<ClientThread, (typeof ACTIONS)[number]>;

/**
 * Shows a thread in a React component. It loads the thread, renders again at each change, and closes it when the
 * component goes or the id changes. Make the client once, outside the component.
 *
 * @example
 * ```ts
 * import { connect } from "victor-edge/client";
 * import { useThread } from "victor-edge/react";
 *
 * const client = connect("/agent");
 *
 * export function Status() {
 *   return useThread(client, "t1").view.status;
 * }
 * ```
 */
export function useThread(client: Client, id: string, options: ThreadOptions = {}): UsedThread {
  checkOptions("useThread()", options, ["tools", "owner", "onEvent"]);
  const latest = useRef(options);
  useEffect(() => {
    latest.current = options;
  });
  const { owner } = options;

  const { thread, subscribe, read, actions } = useMemo(() => {
    const thread = client.thread(id, {
      owner,
      get tools() {
        return latest.current.tools;
      },
      onEvent: (event) => latest.current.onEvent?.(event),
    });
    const actions = ACTIONS.map((name) => [
      name,
      (...args: never[]) => quiet(Reflect.apply(thread[name], thread, args)),
    ]);
    return {
      thread,
      subscribe: thread.subscribe.bind(thread),
      read: () => thread.state,
      actions: Object.fromEntries(actions),
    };
  }, [client, id, owner]);

  useEffect(() => {
    void quiet(thread.load());
    return () => thread.close();
  }, [thread]);
  return { ...useSyncExternalStore(subscribe, read, read), ...actions };
}

/** A click handler need not catch, since the view shows a refusal. A caller that awaits still gets it. */
function quiet<Result>(work: Promise<Result>): Promise<Result> {
  work.catch(() => {});
  return work;
}
