import { signal } from "@preact/signals";
import { ChevronDown, ChevronRight, MessageSquare } from "lucide-preact";
import { useContext, useMemo } from "preact/hooks";
import { highlight, languageOf, type Token } from "../content/highlight.ts";
import { memoizedComponent } from "../lib/hooks.ts";
import { classes } from "../lib/text.ts";
import { CommentButton, CommentingContext, type Note, Notes } from "../review/comments.tsx";
import { CopyButton } from "../ui/controls.tsx";
import { covers, lastLineOf, partnersOf, type Row, splitRows } from "./layout.ts";
import { useLinePicking } from "./line-picking.ts";
import { CHUNK_ROWS, Chunk, type FileModel } from "./lines.tsx";
import type { DiffFile, Line } from "./parse.ts";

const COLOURED_LINE_CHARS_MAX = 1_000;

/** Each side is highlighted as the one text it is, so that a comment or string can span lines. */
async function tokensOf(lines: Line[], language: string | undefined): Promise<Map<Line, Token[]>> {
  const tokens = new Map<Line, Token[]>();
  const sides = lines.some(({ kind }) => kind === "del") ? (["old", "new"] as const) : (["new"] as const);
  for (const side of sides) {
    const own = lines.filter((line) => line[side] !== undefined && line.text.length <= COLOURED_LINE_CHARS_MAX);
    const coloured = await highlight(own.map(({ text }) => text).join("\n"), language);
    for (const [index, line] of own.entries()) tokens.set(line, coloured[index] ?? []);
  }
  return tokens;
}

function modelOf(lines: Line[], language: string | undefined, plain: boolean, commentable: boolean): FileModel {
  const tokens: FileModel["tokens"] = signal();
  let started = false;
  const colour = () => {
    if (started) return;
    started = true;
    void tokensOf(lines, language).then((found) => {
      tokens.value = found;
    });
  };
  const indexes = new Map(lines.map((line, index) => [line, index]));
  return { lines, partners: partnersOf(lines), indexes, tokens, colour, plain, commentable };
}

export function Stats({ additions, deletions }: Pick<DiffFile, "additions" | "deletions">) {
  return (
    <span class="stats">
      {additions > 0 && <span class="plus">+{additions.toLocaleString("en")}</span>}
      {deletions > 0 && <span class="minus">−{deletions.toLocaleString("en")}</span>}
    </span>
  );
}

export interface FileProps {
  file: DiffFile;
  /** Its block in a review, if it takes comments. */
  block?: number;
  notes?: Note[];
  split?: boolean;
  /** Draw every line now, not as it nears the screen. */
  eager: boolean;
  folded: boolean;
  onFold(file: DiffFile): void;
  /** Set for plain code, which can be copied and has no sides. */
  code?: { text: string; language?: string };
}

function Body({ file, block, notes = [], split, eager, code }: FileProps) {
  const commenting = useContext(CommentingContext);
  const commentable = block !== undefined && commenting?.enabled === true;
  const plain = code !== undefined || file.raw === true;
  const language = file.raw ? undefined : (code?.language ?? languageOf(file.name));
  const model = useMemo(() => modelOf(file.lines, language, plain, commentable), [file, language, plain, commentable]);
  const { lines } = model;
  // A file with one side only would leave half of a split view empty.
  const sideBySide = split === true && !plain && file.change !== "added" && file.change !== "deleted";
  const chunks = useMemo(() => {
    const rows: Row[] = sideBySide ? splitRows(model.lines, model.partners) : model.lines.map((line) => [line]);
    return Array.from({ length: Math.ceil(rows.length / CHUNK_ROWS) }, (_, n) =>
      rows.slice(n * CHUNK_ROWS, (n + 1) * CHUNK_ROWS),
    );
  }, [model, sideBySide]);

  const { handlers, picked } = useLinePicking(
    commentable ? { lines, block, file: file.name || undefined, plain, commenting } : undefined,
  );
  const byLine = Map.groupBy(notes, (note) => lastLineOf(lines, note));
  const marks = picked ? [...notes, picked] : notes;
  const has = (rows: Row[], test: (line: Line) => boolean) =>
    rows.some((row) => row.some((line) => line && test(line)));
  const digits = String(lines.reduce((most, line) => Math.max(most, line.old ?? 0, line.new ?? 0), 10)).length;

  return (
    <>
      {file.remark && <p class="file-remark">{file.remark}</p>}
      <Notes notes={byLine.get(undefined) ?? []} />
      <div
        class={classes("lines", sideBySide && "split", plain && "plain")}
        style={{ "--digits": digits }}
        {...handlers}
      >
        {chunks.map((rows, index) => (
          <Chunk
            key={`${sideBySide}${index}`}
            rows={rows}
            model={model}
            eager={eager}
            notes={notes.length > 0 && has(rows, (line) => byLine.has(line)) ? byLine : undefined}
            marks={
              marks.length > 0 && has(rows, (line) => marks.some((mark) => covers(mark, line))) ? marks : undefined
            }
          />
        ))}
      </div>
    </>
  );
}

export const FileView = memoizedComponent((props: FileProps) => {
  const { file, block, notes = [], folded, onFold, code } = props;
  const name = file.name || (code ? (code.language ?? "Code") : "Diff");
  const folderEnd = name.lastIndexOf("/") + 1;
  function fold(event: MouseEvent & { currentTarget: HTMLElement }) {
    // The header sticks while its file scrolls. Folding from there would leave it far above the screen.
    const section = event.currentTarget.closest("section");
    const stuck = section && event.currentTarget.getBoundingClientRect().top - section.getBoundingClientRect().top > 8;
    if (stuck) section.scrollIntoView();
    onFold(file);
  }
  return (
    <section class="file" data-file={file.name}>
      <header>
        <button type="button" class="file-name" aria-expanded={!folded} onClick={fold}>
          {folded ? <ChevronRight /> : <ChevronDown />}
          <span>
            <span class="folder">
              {file.from && `${file.from} → `}
              {name.slice(0, folderEnd)}
            </span>
            {name.slice(folderEnd)}
          </span>
        </button>
        {file.change && <span class="tag">{file.change}</span>}
        {notes.length > 0 && (
          <span class="note-count" title="Comments">
            <MessageSquare /> {notes.length}
          </span>
        )}
        <Stats {...file} />
        {code && <CopyButton text={code.text} label="Copy code" />}
        {block !== undefined && !folded && (
          <CommentButton anchor={{ block, file: file.name || undefined }} label={`Comment on ${name}`} />
        )}
      </header>
      {!folded && <Body {...props} />}
    </section>
  );
});
