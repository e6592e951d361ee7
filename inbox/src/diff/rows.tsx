// A few rows of a file: lines, gaps and the comments below them.
import { ArrowDownToLine, ArrowUpToLine } from "lucide-preact";
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Side, Span } from "../api/types.ts";
import { paint } from "../content/painted.tsx";
import { memoizedComponent } from "../lib/hooks.ts";
import { classes, clip, count } from "../lib/text.ts";
import type { Note } from "../review/commenting.ts";
import { Notes } from "../review/comments.tsx";
import { sideOf } from "../review/places.ts";
import { IconButton } from "../ui/controls.tsx";
import type { Gap, Stretch } from "./excerpt.ts";
import { changedWords, type Row } from "./layout.ts";
import type { FileModel, ShownLine } from "./model.ts";
import { covers } from "./range.ts";
import { textOn } from "./sides.ts";

const LINE_CHARS_MAX = 2_000;
const STEP_LINES = 20;

function Code({ line, side, model }: { line: ShownLine; side: Side; model: FileModel }) {
  const [whole, setWhole] = useState(false);
  const partner = model.partners.get(line);
  const changed = useMemo(() => changedWords(line, partner), [line, partner]);
  const text = textOn(line, side);
  const isLong = text.length > LINE_CHARS_MAX;
  return (
    <code data-marks={line.marks}>
      {isLong ? paint(whole ? text : clip(text, LINE_CHARS_MAX / 4)) : paint(text, model.tokens(line, side), changed)}
      {line.crlf && line.kind !== "context" && model.mixesLineEndings && <span class="unseen" data-code="CR" />}
      {isLong && (
        <button type="button" class="link" onClick={() => setWhole(!whole)}>
          {whole ? "Shorten" : `Long line: show all ${count(text.length, "character")}`}
        </button>
      )}
    </code>
  );
}

interface CellProps {
  line: ShownLine;
  /** The column of a split row. */
  column?: Side;
  model: FileModel;
  commentable: boolean;
  marked: boolean;
}

function Cell({ line, column, model, commentable, marked }: CellProps) {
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
      data-line={line[side] ?? ""}
      data-side={model.plain ? undefined : side}
      data-index={line.index}
    >
      {commentable ? (
        <button
          type="button"
          class="gutter"
          tabIndex={-1}
          aria-label={`Comment on ${change}line ${line[side] ?? "of another parent"}`}
          {...numbers}
        />
      ) : (
        <span class="gutter" {...numbers} />
      )}
      <Code line={line} side={side} model={model} />
    </div>
  );
}

function GapRow({ gap, total, onReveal }: { gap: Gap; total: number; onReveal(stretch: Stretch): void }) {
  const [start, end] = gap.stretch;
  const inSteps = end - start > STEP_LINES;
  return (
    <div class="gap">
      {inSteps && start > 0 && (
        <IconButton
          icon={ArrowDownToLine}
          label={`Show the next ${STEP_LINES} lines`}
          onClick={() => onReveal([start, start + STEP_LINES])}
        />
      )}
      {inSteps && end < total && (
        <IconButton
          icon={ArrowUpToLine}
          label={`Show the previous ${STEP_LINES} lines`}
          onClick={() => onReveal([end - STEP_LINES, end])}
        />
      )}
      <button type="button" class="link" onClick={() => onReveal(gap.stretch)}>
        Show {count(end - start, "unchanged line")}
      </button>
      {gap.heading && <code>{clip(gap.heading, 200)}</code>}
    </div>
  );
}

interface RowsProps {
  rows: Row<ShownLine>[];
  model: FileModel;
  commentable: boolean;
  onReveal(stretch: Stretch): void;
  /** Comments by the line they follow. Absent when none is on these rows, which then need not be drawn again. */
  notes?: Map<ShownLine | undefined, Note[]>;
  marks?: Span[];
}

export const Rows = memoizedComponent(({ rows, model, commentable, onReveal, notes, marks }: RowsProps) => {
  const cell = (line: ShownLine | undefined, column?: Side) => {
    if (!line) return <div class="line absent" />;
    const marked = marks?.some((mark) => (!column || column === sideOf(mark)) && covers(mark, line)) === true;
    return <Cell line={line} column={column} model={model} commentable={commentable} marked={marked} />;
  };
  return (
    <>
      {rows.map((row, index) => {
        if (!Array.isArray(row)) return <GapRow key={index} gap={row} total={model.lines.length} onReveal={onReveal} />;
        const [first, second] = row;
        if (first?.kind === "hunk" || first?.kind === "remark") {
          return (
            <div key={index} class={first.kind}>
              {clip(first.text, 300)}
            </div>
          );
        }
        const below = notes ? [...new Set(row)].flatMap((line) => (line && notes.get(line)) || []) : [];
        const needsNoQuote = ({ spans, endLine, quote, file }: Note) =>
          spans
            ? spans.every((span) => span.file === file)
            : endLine !== undefined || row.some((line) => line?.text.trim() === (quote?.trim() ?? ""));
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
            {below.length > 0 && <Notes notes={below} placed={needsNoQuote} />}
          </Fragment>
        );
      })}
    </>
  );
});
