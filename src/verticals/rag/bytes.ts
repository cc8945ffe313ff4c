/** Whether a binary file holds this name as it is, as a zip file does its entries' and a PDF its streams' types. */
export function holdsName(file: Uint8Array, name: string): boolean {
  const wanted = new TextEncoder().encode(name);
  const first = wanted[0] as number;
  for (let at = file.indexOf(first); at >= 0; at = file.indexOf(first, at + 1))
    if (wanted.every((byte, index) => file[at + index] === byte)) return true;
  return false;
}
