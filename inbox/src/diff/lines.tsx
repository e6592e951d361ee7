// A file's lines, in chunks. A chunk with a comment is always drawn, so its editor keeps its place and focus.
import type { Signal } from "@preact/signals";
import { Fragment } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Side } from "../api/types.ts";
import type { Token } from "../content/highlight.ts";
import { paint } from "../content/painted.tsx";
import { memoizedComponent } from "../lib/hooks.ts";
import { classes, clip } from "../lib/text.ts";
import { type Note, Notes } from "../review/comments.tsx";
import type { Anchor } from "../state/draft-model.ts";
import { drawWhenNear } from "./draw-when-near.ts";
import { changedWords, covers, type Row } from "./layout.ts";
import type { Line } from "./parse.ts";

export const CHUNK_ROWS = 10;
const ROW_HEIGHT_PX = 20;
const LINE_CHARS_MAX = 2_000;

/** What every chunk of one file shares. */
export interface FileModel {
  lines: Line[];
  partners: Map<Line, Line>;
  indexes: Map<Line, number>;
  tokens: Signal<Map<Line, Token[]> | undefined>;
  /** Starts highlighting, once. */
  colour(): void;
  /** Plain code has one column of numbers and no sides. */
  plain: boolean;
  commentable: boolean;
}

function Code({ line, model }: { line: Line; model: FileModel }) {
  const [whole, setWhole] = useState(false);
  const partner = model.partners.get(line);
  const changed = useMemo(() => changedWords(line, partner), [line, partner]);
  if (line.text.length <= LINE_CHARS_MAX) {
    const endingChanged = line.crlf && partner && !partner.crlf;
    return (
      <code>
        {paint(line.text, model.tokens.value?.get(line), changed)}
        {endingChanged && <span class="unseen" data-code="CR" />}
      </code>
    );
  }
  return (
    <code>
      {paint(whole ? line.text : clip(line.text, LINE_CHARS_MAX / 4))}
      <button type="button" class="link" onClick={() => setWhole(!whole)}>
        {whole ? "Shorten" : `Long line: show all ${line.text.length.toLocaleString("en")} characters`}
      </button>
    </code>
  );
}

interface CellProps {
  line: Line;
  /** The column of a split row. */
  column?: Side;
  model: FileModel;
  marked: boolean;
}

function Cell({ line, column, model, marked }: CellProps) {
  const side = column ?? (line.kind === "del" ? "old" : "new");
  // The numbers are drawn by the style sheet, which keeps them out of copied text.
  const numbers = {
    "data-old": column || model.plain ? undefined : (line.old ?? ""),
    "data-new": line[column ?? "new"] ?? "",
  };
  const change = line.kind === "add" ? "added " : line.kind === "del" ? "removed " : column === "old" ? "old " : "";
  return (
    <div
      class={classes("line", line.kind, marked && "marked")}
      data-line={line[side]}
      data-side={model.plain ? undefined : side}
      data-index={model.indexes.get(line)}
    >
      {model.commentable ? (
        <button
          type="button"
          class="gutter"
          tabIndex={-1}
          aria-label={`Comment on ${change}line ${line[side]}`}
          {...numbers}
        />
      ) : (
        <span class="gutter" {...numbers} />
      )}
      <Code line={line} model={model} />
    </div>
  );
}

interface ChunkProps {
  rows: Row[];
  model: FileModel;
  eager: boolean;
  /** Comments by the line they follow. Absent when none is in this chunk, which then need not be drawn again. */
  notes?: Map<Line | undefined, Note[]>;
  marks?: Omit<Anchor, "block">[];
}

export const Chunk = memoizedComponent(({ rows, model, eager, notes, marks }: ChunkProps) => {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(eager);
  const drawn = near || notes !== undefined;

  /** What it measured when last drawn, so that taking it down moves nothing. */
  const height = useRef(rows.length * ROW_HEIGHT_PX);

  useEffect(() => {
    if (eager || !element.current) return;
    const setDrawn = (wanted: boolean) => {
      if (!wanted) height.current = element.current?.getBoundingClientRect().height ?? height.current;
      setNear(wanted);
    };
    return drawWhenNear(element.current, { rows: rows.length, setDrawn });
  }, [eager, rows]);
  useEffect(() => {
    if (drawn) model.colour();
  }, [drawn, model]);

  if (!drawn) return <div ref={element} style={{ height: `${height.current}px` }} />;

  const cell = (line: Line | undefined, column?: Side) => {
    if (!line) return <div class="line absent" />;
    const marked = marks?.some((mark) => (!column || column === (mark.side ?? "new")) && covers(mark, line)) === true;
    return <Cell line={line} column={column} model={model} marked={marked} />;
  };
  return (
    <div ref={element} class="chunk">
      {rows.map((row, index) => {
        const [first, second] = row;
        if (first?.kind === "hunk" || first?.kind === "remark") {
          return (
            <div key={index} class={first.kind}>
              {clip(first.text, 300)}
            </div>
          );
        }
        const below = notes ? [...new Set(row)].flatMap((line) => (line && notes.get(line)) || []) : [];
        const quotesWholeLines = (note: Note) =>
          note.endLine !== undefined || row.some((line) => line?.text.trim() === note.quote?.trim());
        return (
          <Fragment key={index}>
            {row.length === 1 ? (
              cell(first)
            ) : (
              <div class="pair">
                {cell(first, "old")}
                {cell(second, "new")}
              </div>
            )}
            {below.length > 0 && <Notes notes={below} placed={quotesWholeLines} />}
          </Fragment>
        );
      })}
    </div>
  );
});
