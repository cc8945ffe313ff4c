const ARGUMENTS_A_CALL = 8192;

/** One character a byte, as `btoa` takes it. `TextDecoder` cannot do this: its "latin1" is Windows-1252. */
export function toByteString(bytes: Uint8Array): string {
  let text = "";
  for (let start = 0; start < bytes.length; start += ARGUMENTS_A_CALL) {
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + ARGUMENTS_A_CALL));
  }
  return text;
}

export function fromByteString(text: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

export function toBase64(bytes: Uint8Array): string {
  return btoa(toByteString(bytes));
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return fromByteString(atob(text));
}
