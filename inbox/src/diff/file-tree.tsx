import { Check, ChevronDown, ChevronRight, File, FileMinus, FilePlus, FileSymlink } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { paint } from "../content/painted.tsx";
import { memoizedComponent } from "../lib/hooks.ts";
import { classes } from "../lib/text.ts";
import type { Note } from "../review/commenting.ts";
import { narrow } from "../state/prefs.ts";
import { NoteCount, Stats } from "./file.tsx";
import type { ListState } from "./list-state.ts";
import { type ListedFile, totalOf } from "./listed.ts";
import { type TreeRow, treeRows } from "./tree.ts";

const ROW_PX = { desk: 26, phone: 42 };
/** Only the rows in view are drawn, and this many beyond, which Tab can then reach. */
const SPARE_ROWS = 5;
const ICONS = { added: FilePlus, deleted: FileMinus, renamed: FileSymlink, copied: FileSymlink, binary: File };

interface RowProps {
  row: TreeRow;
  height: number;
  isOpen: boolean;
  isCurrent: boolean;
  viewed: boolean;
  notes: number;
  press: { current(row: TreeRow): void };
}

const RowButton = memoizedComponent(({ row, height, isOpen, isCurrent, viewed, notes, press }: RowProps) => {
  const { label, depth, id, files, isFolder } = row;
  const change = isFolder ? undefined : files[0]?.change;
  const FileIcon = viewed ? Check : change ? ICONS[change] : File;
  return (
    <button
      type="button"
      class={classes("tree-row", isFolder && "folder", change, viewed && "viewed")}
      style={{ height: `${height}px`, "--depth": depth }}
      title={isFolder ? id : files[0]?.name}
      aria-expanded={isFolder ? isOpen : undefined}
      aria-current={isCurrent || undefined}
      onClick={() => press.current(row)}
    >
      {isFolder ? isOpen ? <ChevronDown /> : <ChevronRight /> : <FileIcon />}
      <span class="label">{paint(label || "Diff")}</span>
      <NoteCount notes={notes} />
      {isOpen ? <span class="stats">{files.length}</span> : <Stats counts={totalOf(files)} />}
    </button>
  );
});

interface Props {
  /** Those that pass the filter. */
  files: ListedFile[];
  state: ListState;
  notes: Map<ListedFile | undefined, Note[]>;
  onChoose(file: ListedFile): void;
}

export function FileTree({ files, state, notes, onChoose }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const [closed, setClosed] = useState<ReadonlySet<string>>(new Set());
  const [scrolled, setScrolled] = useState(0);
  const filter = state.filter.value;
  const rows = useMemo(() => treeRows(files, filter ? new Set() : closed), [files, closed]);
  const rowPx = narrow.value ? ROW_PX.phone : ROW_PX.desk;
  const current = state.current.value;

  useEffect(() => {
    const element = scroller.current;
    const top = rows.findIndex(({ id }) => id === current) * rowPx;
    if (!element || top < 0) return;
    const isInView = top >= element.scrollTop && top + rowPx <= element.scrollTop + element.clientHeight;
    if (!isInView) element.scrollTop = top - element.clientHeight / 2;
  }, [current]);

  const press = useRef((_row: TreeRow) => {});
  press.current = ({ id, isFolder, files: [file] }) => {
    const next = new Set(closed);
    if (isFolder) setClosed(next.delete(id) ? next : next.add(id));
    else if (file) onChoose(file);
  };

  function drawRow(row: TreeRow) {
    const isOpen = row.isFolder && (filter !== "" || !closed.has(row.id));
    return (
      <RowButton
        key={row.id}
        row={row}
        height={rowPx}
        isOpen={isOpen}
        isCurrent={row.id === current}
        viewed={row.files.every((file) => state.isViewed(file))}
        notes={isOpen ? 0 : row.files.reduce((sum, file) => sum + (notes.get(file)?.length ?? 0), 0)}
        press={press}
      />
    );
  }

  const inView = Math.ceil(innerHeight / rowPx);
  const start = Math.max(Math.min(Math.floor(scrolled / rowPx), rows.length - inView) - SPARE_ROWS, 0);
  return (
    <nav class="file-tree" aria-label="Files">
      <input
        type="search"
        aria-label="Filter files"
        placeholder="Filter files"
        autocapitalize="off"
        spellcheck={false}
        value={filter}
        onInput={(event) => {
          state.filter.value = event.currentTarget.value;
        }}
        onKeyDown={(event) => event.key === "Enter" && files[0] && onChoose(files[0])}
      />
      <div ref={scroller} class="tree-rows" onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}>
        <div style={{ height: `${rows.length * rowPx}px`, paddingTop: `${start * rowPx}px` }}>
          {rows.slice(start, start + inView + 2 * SPARE_ROWS).map(drawRow)}
        </div>
      </div>
    </nav>
  );
}
