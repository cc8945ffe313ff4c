import type { Message } from "../../../core/ports/message.js";

/** A step adds a reply, its results and perhaps some advice. */
const MOST_ADDED = 4;

/**
 * Returns a function that folds a history with `add`, which must not change the state that it is given. A history
 * usually extends the one before, and then only its new messages are added.
 */
export function growingFold<State>(empty: State, add: (state: State, messages: readonly Message[]) => State) {
  const byLast = new WeakMap<Message, { messages: readonly Message[]; state: State }>();
  return (messages: readonly Message[]): State => {
    const [last, earlier] = [
      messages.at(-1),
      messages.slice(-1 - MOST_ADDED).findLast((own) => byLast.has(own)),
    ];
    const known = earlier && byLast.get(earlier);
    const start = known?.messages.every((own, index) => own === messages[index]) ? known : undefined;
    const state = start ? add(start.state, messages.slice(start.messages.length)) : add(empty, messages);
    if (earlier) byLast.delete(earlier);
    if (last) byLast.set(last, { messages: [...messages], state });
    return state;
  };
}
