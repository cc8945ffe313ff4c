/** `#variables` in a browser or a Worker, where keys come as options. */
export function variable(_name: string): string | undefined {
  return undefined;
}
