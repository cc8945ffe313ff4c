/** `#variables` on Node and Deno. */
export function variable(name: string): string | undefined {
  try {
    return process.env[name]?.trim() || undefined;
  } catch {
    return undefined; // Deno was not allowed to read it
  }
}
