// A file's lines, in chunks that are drawn as they near the screen. A chunk with a comment is always drawn.
import type { Signal } from "@preact/signals";
import { useCallback, useMemo } from "preact/hooks";
import { classes } from "../lib/text.ts";
import { CommentedContext, type Note } from "../review/commenting.ts";
import { Notes } from "../review/comments.tsx";
import { around, excerpt, type Stretch, shownLines } from "./excerpt.ts";
import { type Row, splitRows } from "./layout.ts";
import { useLinePicking } from "./line-picking.ts";
import type { ListedFile } from "./listed.ts";
import type { FileModel, ShownLine } from "./model.ts";
import { endsOf, spansIn } from "./range.ts";
import { Rows } from "./rows.tsx";
import { inGroupsOf, WhenNear } from "./when-near.tsx";

export const ROW_HEIGHT_PX = 20;
const CHUNK_ROWS = 10;
/** Even the empty room of each chunk would be too much for a very long file. */
const SECTION_CHUNKS = 40;

interface Chunk {
  rows: Row<ShownLine>[];
  /** The lowest and highest index among its lines. */
  first: number;
  last: number;
}

function chunkOf(rows: Row<ShownLine>[]): Chunk {
  const chunk = { rows, first: Infinity, last: -1 };
  for (const row of rows) {
    for (const line of Array.isArray(row) ? row : []) {
      chunk.first = Math.min(chunk.first, line?.index ?? Infinity);
      chunk.last = Math.max(chunk.last, line?.index ?? -1);
    }
  }
  return chunk;
}

interface Props {
  file: ListedFile;
  model: FileModel;
  notes: Note[];
  split: boolean;
  /** Draw every line now, not as it nears the screen. */
  eager: boolean;
  /** The unchanged lines that were asked for. */
  revealed: Signal<Stretch[]>;
}

export function Lines({ file, model, notes, split, eager, revealed }: Props) {
  // A file with one side only would leave half of a split view empty.
  const sideBySide = split && !model.plain && file.change !== "added" && file.change !== "deleted";
  const { handlers, picked } = useLinePicking(file, model, sideBySide);

  const placed = [...notes, ...(picked ? [{ ...picked, text: "" }] : [])].map((note) => {
    const spans = spansIn(file, note);
    const ends = endsOf(model, spans).map(({ index }) => index);
    return { note, spans, ends, first: Math.min(...ends), last: Math.max(...ends) };
  });
  const byLine = Map.groupBy(notes, (_, at) => model.lines[placed[at]?.last ?? -1]);
  const marks = placed.flatMap(({ spans }) => spans);

  const asked = revealed.value;
  // A pasted diff has no more lines than it shows.
  const shown = useMemo(() => (file.lines ? undefined : shownLines(model.lines, asked)), [model, asked]);
  const hiddenEnds = placed.flatMap(({ ends }) => ends.filter((index) => shown?.[index] === 0));
  const sections = useMemo(() => {
    const wanted =
      shown && hiddenEnds.length > 0 ? shownLines(model.lines, [...asked, ...hiddenEnds.map(around)]) : shown;
    const lines = wanted ? excerpt(model.lines, wanted) : model.lines;
    const rows = sideBySide
      ? splitRows(lines, model.partners)
      : lines.map((line) => (line.kind === "gap" ? line : [line]));
    return inGroupsOf(SECTION_CHUNKS, inGroupsOf(CHUNK_ROWS, rows).map(chunkOf));
  }, [model, shown, sideBySide, hiddenEnds.join()]);

  const commented = useMemo(() => ({ textOf: model.textOf.bind(model), hasLineNumbers: true }), [model]);
  const reveal = useCallback(
    (stretch: Stretch) => {
      revealed.value = [...revealed.peek(), stretch];
    },
    [revealed],
  );
  const drawsAll = eager && asked.length === 0;
  const hasNote = ({ first, last }: Chunk) =>
    placed.some((each, at) => at < notes.length && each.last >= first && each.last <= last);
  const hasMark = ({ first, last }: Chunk) => placed.some((each) => each.last >= first && each.first <= last);
  const drawChunk = (chunk: Chunk, at: number) => (
    <WhenNear
      key={at}
      class="chunk"
      rows={chunk.rows.length}
      estimate={chunk.rows.length * ROW_HEIGHT_PX}
      pinned={drawsAll || hasNote(chunk)}
      first={chunk === sections[0]?.[0]}
    >
      {() => (
        <Rows
          rows={chunk.rows}
          model={model}
          commentable={handlers !== undefined}
          onReveal={reveal}
          notes={hasNote(chunk) ? byLine : undefined}
          marks={hasMark(chunk) ? marks : undefined}
        />
      )}
    </WhenNear>
  );

  return (
    <CommentedContext value={commented}>
      <Notes notes={byLine.get(undefined) ?? []} />
      <div
        class={classes("lines", sideBySide && "split", model.plain && "plain")}
        style={{ "--digits": model.digits }}
        {...handlers}
      >
        {sections.map((chunks, nth) => (
          <WhenNear
            key={nth}
            class="section"
            rows={2}
            estimate={chunks.reduce((sum, { rows }) => sum + rows.length, 0) * ROW_HEIGHT_PX}
            pinned={sections.length === 1 || chunks.some(hasNote)}
            first={nth === 0}
          >
            {() => chunks.map(drawChunk)}
          </WhenNear>
        ))}
      </div>
    </CommentedContext>
  );
}
