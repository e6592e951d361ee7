import type { Row } from "./report.ts";

const [WIDTH, LABELS, BARS, LINE, TOP] = [1040, 560, 360, 28, 44];

/** A bar for each ratio, with a tick at its target. */
export function chart(rows: Row[]): string {
  const bars = rows.flatMap(({ measure, ratio, met }) => (ratio ? [{ measure, met, ...ratio }] : []));
  const most = Math.ceil(Math.max(...bars.flatMap(({ value, limit }) => [value, limit])));
  const x = (times: number) => (LABELS + (BARS * times) / most).toFixed(1);
  const bottom = TOP + bars.length * LINE;
  const grid = Array.from(
    { length: most + 1 },
    (_, times) =>
      `<path d="M${x(times)} ${TOP - 4}V${bottom}" stroke="#d0d7de"/>` +
      `<text x="${x(times)}" y="${bottom + 16}" text-anchor="middle">${times}×</text>`,
  );
  const marks = bars.map(({ measure, value, limit, met }, index) => {
    const y = TOP + index * LINE;
    return (
      `<text x="${LABELS - 10}" y="${y + 15}" text-anchor="end">${measure}</text>` +
      `<path d="M${LABELS} ${y + 10}H${x(value)}" stroke-width="16" stroke="${met ? "#2f6fb3" : "#d9822b"}"/>` +
      `<path d="M${x(limit)} ${y - 1}v22" stroke-width="2" stroke="#1f2328"/>` +
      `<text x="${LABELS + BARS + 10}" y="${y + 15}">${value.toFixed(2)}×${met ? "" : " missed"}</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 28}" font-family="sans-serif" font-size="13" fill="#1f2328" role="img">`,
    "<title>Loopback's cost as a multiple of its yardstick's</title>",
    '<rect width="100%" height="100%" fill="#fff"/>',
    `<text x="${WIDTH / 2}" y="24" text-anchor="middle" font-weight="bold">Cost as a multiple of the yardstick's. Shorter is better; the tick is the target.</text>`,
    ...grid,
    ...marks,
    "</svg>\n",
  ].join("\n");
}
