// `#network` in a Worker and a browser, which cannot look a name up or choose where to connect.

export const lookUp: ((host: string) => Promise<readonly string[]>) | undefined = undefined;

export function fetchAt(_addresses: readonly string[], url: URL, init: RequestInit): Promise<Response> {
  return fetch(url, init);
}
