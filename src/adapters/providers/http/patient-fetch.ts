type Handler = { onRequestStart?: unknown };
type Dispatcher = { dispatch(request: object, handler: Handler): boolean };

/**
 * Node's `fetch` gives up after five minutes of silence, which a prefill on a CPU can exceed. This hands
 * each request to Node's own dispatcher, proxy settings and all, with those limits off. That dispatcher
 * has one key for each generation of its handlers. Other runtimes ignore the option.
 */
const dispatcher: Dispatcher = {
  dispatch: (request, handler) =>
    (globalThis as unknown as Record<symbol, Dispatcher>)[
      Symbol.for(`undici.globalDispatcher.${handler.onRequestStart ? 2 : 1}`)
    ]?.dispatch({ ...request, headersTimeout: 0, bodyTimeout: 0 }, handler) as boolean,
};

export function patientFetch(url: string, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, dispatcher } as RequestInit);
}
