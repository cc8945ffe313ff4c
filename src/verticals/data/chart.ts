const [WIDTH, HEIGHT] = [640, 380];
const [LEFT, RIGHT, TOP, BOTTOM] = [70, 620, 40, 300];
const LABEL_GAP = 22;
const LABEL_CHARS = 14;
const COLOUR = "#0b6e5f";

type Point = readonly [string | number, number];
export type ChartKind = "bar" | "line" | "scatter";

const escaped = (text: string) =>
  text.replace(/\p{Cc}/gu, " ").replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const short = (value: number) => `${Number(value.toPrecision(12))}`;

/** Round values that cover these, and where a value lies between `from` and `to`. */
function axisOf(values: readonly number[], from: number, to: number) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const rough = (most - least || Math.abs(most) || 1) / 5;
  const step = [1, 2, 5, 10]
    .map((times) => times * 10 ** Math.floor(Math.log10(rough)))
    .find((size) => size >= rough) as number;
  const [first, last] = [
    Math.floor(least / step),
    Math.max(Math.ceil(most / step), Math.floor(least / step) + 1),
  ];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
  return {
    ticks,
    at: (value: number) =>
      Number((from + ((value / step - first) / (last - first)) * (to - from)).toFixed(1)),
  };
}

/** Where each label lies in time, if all are dates or months and they differ. */
function placesOfDates(labels: readonly (string | number)[]): number[] | undefined {
  const times = labels.map((label) =>
    /^\d{4}-\d\d/.test(`${label}`) ? Date.parse(`${label}`.replace(/ (.*)/, "T$1Z")) : Number.NaN,
  );
  const [first, last] = [Math.min(...times), Math.max(...times)];
  return last > first
    ? times.map((time) => LEFT + ((time - first) / (last - first)) * (RIGHT - LEFT))
    : undefined;
}

/** A line runs along its axis, whatever order the query gave. Labels that have no place on one keep theirs. */
function inOrder(points: readonly Point[]): readonly Point[] {
  const labels = points.map(([label]) => label);
  const places = labels.every((label) => typeof label === "number") ? labels : placesOfDates(labels);
  if (!places) return points;
  return [...points.keys()]
    .sort((a, b) => (places[a] as number) - (places[b] as number))
    .map((index) => points[index] as Point);
}

/** A long label keeps both ends, since names often differ only in their last characters. */
function shortened(label: string): string {
  const characters = [...label];
  if (characters.length <= LABEL_CHARS) return label;
  return `${characters.slice(0, LABEL_CHARS - 6).join("")}…${characters.slice(-5).join("")}`;
}

/** A chart of labels, dates or numbers against numbers. Bars start at 0. */
export function chartOf(
  kind: ChartKind,
  title: string,
  [xName, yName]: readonly string[],
  given: readonly Point[],
): string {
  const points = kind === "line" ? inOrder(given) : given;
  const y = axisOf([...points.map(([, value]) => value), ...(kind === "bar" ? [0] : [])], BOTTOM, TOP);
  const numeric =
    kind !== "bar" && points.every(([label]) => typeof label === "number")
      ? axisOf(
          points.map(([label]) => label as number),
          LEFT,
          RIGHT,
        )
      : undefined;
  const band = (RIGHT - LEFT) / points.length;
  const moments = kind === "bar" ? undefined : placesOfDates(points.map(([label]) => label));
  const xOf = (index: number) =>
    numeric?.at(points[index]?.[0] as number) ??
    Number((moments?.[index] ?? LEFT + band * (index + 0.5)).toFixed(1));
  const labelled: number[] = [];
  for (const index of points.keys()) {
    const isClear = (other: number) => Math.abs(xOf(index) - xOf(other)) >= LABEL_GAP;
    if (labelled.every(isClear)) labelled.push(index);
  }

  const grid = y.ticks.map(
    (tick) =>
      `<line x1="${LEFT}" x2="${RIGHT}" y1="${y.at(tick)}" y2="${y.at(tick)}" stroke="#ddd"/><text x="${LEFT - 6}" y="${y.at(tick) + 4}" text-anchor="end">${short(tick)}</text>`,
  );
  const labels = numeric
    ? numeric.ticks.map(
        (tick) =>
          `<text x="${numeric.at(tick)}" y="${BOTTOM + 18}" text-anchor="middle">${short(tick)}</text>`,
      )
    : labelled.map(
        (index) =>
          `<text transform="translate(${xOf(index)} ${BOTTOM + 14}) rotate(-35)" text-anchor="end">${escaped(shortened(`${points[index]?.[0]}`))}</text>`,
      );
  const marks = points.map(([, value], index) => {
    if (kind !== "bar") return `<circle cx="${xOf(index)}" cy="${y.at(value)}" r="3"/>`;
    return `<rect x="${short(xOf(index) - 0.4 * band)}" width="${short(0.8 * band)}" y="${Math.min(y.at(value), y.at(0))}" height="${short(Math.abs(y.at(value) - y.at(0)))}"/>`;
  });
  const line =
    kind === "line"
      ? `<polyline fill="none" stroke="${COLOUR}" stroke-width="2" points="${points.map(([, value], index) => `${xOf(index)},${y.at(value)}`).join(" ")}"/>`
      : "";

  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12" role="img">
<title>${escaped(title)}</title><rect width="100%" height="100%" fill="#fff"/><text x="${LEFT}" y="22" font-size="15" font-weight="bold">${escaped(title)}</text>
${grid.join("")}${labels.join("")}<g fill="${COLOUR}">${marks.join("")}</g>${line}
<text x="${RIGHT}" y="${HEIGHT - 8}" text-anchor="end">${escaped(xName ?? "")}</text><text transform="translate(14 ${TOP}) rotate(-90)" text-anchor="end">${escaped(yName ?? "")}</text></svg>\n`;
}
