export type Watched<Value> = ReturnType<typeof watched<Value>>;

/** A value that tells its listeners when it is replaced. React reads one with `useWatched`. */
export function watched<Value>(value: Value) {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next: Value) {
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe(listener: () => void) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

/** A watched value that is kept in localStorage, and is the same in every tab. */
export function setting<Value>(key: string, fallback: Value): Watched<Value> {
  const read = (): Value => JSON.parse(localStorage.getItem(key) ?? "null") ?? fallback;
  const value = watched(read());
  addEventListener("storage", (event) => event.key === key && value.set(read()));
  return {
    ...value,
    set(next) {
      localStorage.setItem(key, JSON.stringify(next ?? null));
      value.set(next);
    },
  };
}
