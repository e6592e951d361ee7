// Which lines of a whole file are shown: the changes, a few lines around them, and what was asked for. No I/O.
import type { Line } from "./parse.ts";

export const CONTEXT_LINES = 3;
const HEADING_WITHIN_LINES = 400;

/** Indexes of lines. The end is not included. */
export type Stretch = [start: number, end: number];

/** Unchanged lines that are left out. */
export interface Gap {
  kind: "gap";
  stretch: Stretch;
  /** The declaration that the next line is in, as git would guess it. */
  heading?: string;
}

export const around = (index: number): Stretch => [index - CONTEXT_LINES, index + CONTEXT_LINES + 1];

/** For each line, whether it is shown. */
export function shownLines(lines: Line[], revealed: Stretch[]): Uint8Array {
  const shown = new Uint8Array(lines.length);
  const show = ([start, end]: Stretch) => shown.fill(1, Math.max(start, 0), end);
  lines.forEach(({ kind }, index) => void (kind !== "context" && show(around(index))));
  for (const stretch of revealed) show(stretch);
  return shown;
}

function headingOf(lines: Line[], [start, end]: Stretch): string | undefined {
  if (end === lines.length) return undefined;
  const above = lines.slice(Math.max(start, end - HEADING_WITHIN_LINES), end);
  const outermost = above.findLast(({ text }) => /^[\p{L}_$}]/u.test(text))?.text;
  return outermost?.startsWith("}") ? undefined : outermost;
}

export function excerpt<Shown extends Line>(lines: Shown[], shown: Uint8Array): (Shown | Gap)[] {
  const result: (Shown | Gap)[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    // A gap takes a row, so one line is never left out.
    if (line && (shown[at] || shown[at + 1] !== 0)) {
      result.push(line);
      continue;
    }
    const next = shown.indexOf(1, at);
    const stretch: Stretch = [at, next < 0 ? lines.length : next];
    result.push({ kind: "gap", stretch, heading: headingOf(lines, stretch) });
    at = stretch[1] - 1;
  }
  return result;
}
