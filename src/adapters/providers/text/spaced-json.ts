/** JSON on one line with a space after each comma and colon, as models saw it in training and write it. */
export function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => comma && ", ");
}
