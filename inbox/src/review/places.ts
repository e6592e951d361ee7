// Where a comment is: from the lines that were chosen to its fields, and from those to words. No I/O.
import type { Side, Span } from "../api/types.ts";
import type { Anchor } from "../state/draft-model.ts";

/** A text that has numbered lines: one side of one file. */
export type Address = Pick<Span, "block" | "file" | "side" | "round">;

export interface ChosenText {
  address: Address;
  line?: number;
  endLine?: number;
  text: string;
}

/** Stands in a quote for lines of the range that were not chosen, or that a diff leaves out. */
const SKIPPED = "⋯";

function spanOf(chosen: ChosenText[]): Span[] {
  const numbered = chosen.filter(({ line }) => line !== undefined);
  const [first = chosen[0], last = first] = [numbered[0], numbered.at(-1)];
  if (!first || !last) return [];
  const texts = chosen.flatMap(({ line, endLine, text }, at) => {
    const previous = chosen[at - 1]?.line;
    const skips = endLine === undefined && line !== undefined && previous !== undefined && line > previous + 1;
    return skips ? [SKIPPED, text] : [text];
  });
  const endLine = last.endLine ?? last.line;
  return [
    {
      ...first.address,
      line: first.line,
      endLine: endLine === first.line ? undefined : endLine,
      quote: texts.join("\n"),
    },
  ];
}

/** One span for each side of each file. The comment's own fields name the last that can still be edited. */
export function anchorOf(chosen: ChosenText[]): Anchor | undefined {
  const bySide = Map.groupBy(chosen, ({ address: { block, file, side, round } }) =>
    JSON.stringify([block, file, side, round]),
  );
  const spans = [...bySide.values()].flatMap(spanOf);
  const own = spans.findLast(({ side }) => side !== "old") ?? spans.at(-1);
  return own && (spans.length > 1 ? { ...own, spans } : own);
}

export const spansOf = (anchor: Anchor): Span[] => (anchor.spans?.length ? anchor.spans : [anchor]);

export const sideOf = ({ side }: Pick<Span, "side">): Side => side ?? "new";

/** Whether a span is in this text, on whichever side. */
export const isAt = (span: Address, address: Address | undefined): boolean =>
  span.block === address?.block && span.file === address.file && span.round === address.round;

/** A suggestion replaces lines of this round, in one file. */
export const takesSuggestion = (anchor: Anchor): boolean =>
  anchor.line !== undefined &&
  anchor.side !== "old" &&
  anchor.round === undefined &&
  spansOf(anchor).every(({ block, file }) => block === anchor.block && file === anchor.file);

function linesOf({ line, endLine, side, round }: Span): string | undefined {
  if (line === undefined) return undefined;
  const lines = endLine && endLine > line ? `lines ${line}–${endLine}` : `line ${line}`;
  return round ? `${lines} of the round before` : `${side === "old" ? "old " : ""}${lines}`;
}

function describe(anchor: Anchor, beside: boolean): string {
  const spans = spansOf(anchor);
  const isHere = ({ block, file }: Span) => block === anchor.block && file === anchor.file;
  const named = spans.map((span, at) => {
    const previous = spans[at - 1];
    const known = previous
      ? previous.block === span.block && previous.file === span.file
      : beside && spans.every(isHere);
    const place = [!known && span.file, linesOf(span)].filter(Boolean).join(", ");
    return place || (known ? "" : `part ${span.block + 1}`);
  });
  return named.filter(Boolean).join(" and ");
}

/** As in `a.js, lines 1–3 and old line 2`. */
export const placeOf = (anchor: Anchor): string => describe(anchor, false);

/** The same without the file that the comment is shown in. */
export const placeInFile = (anchor: Anchor): string => describe(anchor, true);
