/** `#background` in a Worker or a browser, where no timer outlasts a request. */
export const inBackground: ((ms: number, action: () => void) => () => void) | undefined = undefined;
