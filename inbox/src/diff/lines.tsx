// A file's lines. They are drawn a chunk at a time as they near the screen, and then stay, so
// selection, focus and the browser's own search work on everything that has been seen.
import type { Signal } from "@preact/signals";
import { Fragment } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Side } from "../api/types.ts";
import type { Token } from "../content/highlight.ts";
import { paint } from "../content/painted.tsx";
import { pure } from "../lib/hooks.ts";
import { classes, clip } from "../lib/text.ts";
import { type Note, Notes } from "../review/comments.tsx";
import type { Anchor } from "../state/draft-model.ts";
import { changedWords, covers, type Row } from "./layout.ts";
import type { Line } from "./parse.ts";

export const CHUNK_ROWS = 40;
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

export const Chunk = pure(({ rows, model, eager, notes, marks }: ChunkProps) => {
  const element = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(eager);
  const drawn = near || notes !== undefined;

  useEffect(() => {
    if (drawn) {
      setNear(true);
      return model.colour();
    }
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNear(true),
      {
        root: element.current?.closest(".ask-scroll"),
        rootMargin: "600px 0px",
      },
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [drawn, model]);

  const height = `${rows.length * ROW_HEIGHT_PX}px`;
  if (!drawn) return <div ref={element} style={{ height }} />;

  const cell = (line: Line | undefined, column?: Side) => {
    if (!line) return <div class="line absent" />;
    const marked = marks?.some((mark) => (!column || column === (mark.side ?? "new")) && covers(mark, line)) === true;
    return <Cell line={line} column={column} model={model} marked={marked} />;
  };
  return (
    <div class={eager ? undefined : "chunk"} style={{ containIntrinsicHeight: `auto ${height}` }}>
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
