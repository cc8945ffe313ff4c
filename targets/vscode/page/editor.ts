// The page's line to the editor.
declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

const api = acquireVsCodeApi();

export const channel = {
  post: (message: unknown) => api.postMessage(message),
  on: (listener: (message: never) => void) =>
    addEventListener("message", ({ data }) => listener(data as never)),
};
