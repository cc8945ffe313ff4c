const spec = (name, properties, required) => ({
  name,
  description: "",
  parameters: { type: "object", properties, required },
});

export const TOOLS = [
  spec("get_weather", { city: { type: "string" }, days: { type: "integer" } }, ["city"]),
  spec("read_file", { path: { type: "string" } }, ["path"]),
  spec("list_notes", {}, []),
];

/** Returns a repeatable source of whole numbers below a limit. */
export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
}

/** Cuts a string or bytes into short pieces. */
export function randomCuts(whole, random) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length) {
    pieces.push(whole.slice(at, at + 1 + random(12)));
  }
  return pieces;
}
