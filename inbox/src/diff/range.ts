// Between a range of drawn lines and the place of a comment. No I/O.
import type { Side, Span } from "../api/types.ts";
import { type Address, anchorOf, isAt, sideOf, spansOf } from "../review/places.ts";
import type { Anchor } from "../state/draft-model.ts";
import type { ListedFile } from "./listed.ts";
import type { FileModel, ShownLine } from "./model.ts";
import { textOn } from "./sides.ts";

export interface LinePosition {
  line: ShownLine;
  side: Side;
}

type Addressed = Pick<ListedFile, "address" | "oldAddress">;

export const addressOn = (file: Addressed, side: Side): Address | undefined =>
  side === "old" ? (file.oldAddress ?? file.address) : file.address;

/** All that lies from one line to another. In a split view, a range within one column keeps to it. */
export function anchorBetween(
  file: Addressed,
  { lines, partners, plain }: Pick<FileModel, "lines" | "partners" | "plain">,
  from: LinePosition,
  to: LinePosition,
  split: boolean,
): Anchor | undefined {
  const oneColumn = split && from.side === to.side;
  // Across the columns it is whole rows, and a row stands where its removed line does.
  const rowOf = (line: ShownLine) => ((split && line.kind === "add" && partners.get(line)) || line).index;
  const [first, last] = [Math.min(rowOf(from.line), rowOf(to.line)), Math.max(rowOf(from.line), rowOf(to.line))];
  const within = lines.filter((line) => rowOf(line) >= first && rowOf(line) <= last);
  const allOld = from.side === "old" && to.side === "old" && within.every(({ kind }) => kind !== "add");
  return anchorOf(
    within.flatMap((line) => {
      const side = oneColumn || allOld ? from.side : line.kind === "del" ? "old" : "new";
      const address = addressOn(file, side);
      // What only a merge's second parent had has no number, and is quoted all the same.
      const isOnSide = line[side] !== undefined || (side === "old" && line.kind === "del");
      if (!address || !isOnSide) return [];
      return [{ address: { ...address, side: plain ? undefined : side }, line: line[side], text: textOn(line, side) }];
    }),
  );
}

/** The spans of a comment that are lines of this file. */
export const spansIn = (file: Addressed, anchor: Anchor): Span[] =>
  spansOf(anchor).filter((span) => span.line !== undefined && isAt(span, addressOn(file, sideOf(span))));

export function covers(span: Span, line: ShownLine): boolean {
  const { line: first, endLine: last = first } = span;
  const number = line[sideOf(span)];
  return number !== undefined && first !== undefined && last !== undefined && number >= first && number <= last;
}

/** The first and last line of each span, as far as the file has them. */
export const endsOf = (model: FileModel, spans: Span[]): ShownLine[] =>
  spans.flatMap((span) => [span.line, span.endLine].flatMap((number) => model.lineAt(sideOf(span), number) ?? []));
