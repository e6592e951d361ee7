import { Check, ChevronDown, ChevronRight, File, FileMinus, FilePlus, FileSymlink } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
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

  function toggle(folder: string): void {
    const next = new Set(closed);
    setClosed(next.delete(folder) ? next : next.add(folder));
  }

  function drawRow({ label, depth, id, files: within, isFolder }: TreeRow) {
    const [file] = within;
    const isOpen = filter !== "" || !closed.has(id);
    const viewed = within.every((each) => state.isViewed(each));
    const Icon = isFolder
      ? isOpen
        ? ChevronDown
        : ChevronRight
      : viewed
        ? Check
        : file?.change
          ? ICONS[file.change]
          : File;
    return (
      <button
        key={id}
        type="button"
        class={classes("tree-row", isFolder ? "folder" : file?.change, viewed && "viewed")}
        style={{ height: `${rowPx}px`, "--depth": depth }}
        title={isFolder ? id : file?.name}
        aria-expanded={isFolder ? isOpen : undefined}
        aria-current={id === current || undefined}
        onClick={() => (isFolder ? toggle(id) : file && onChoose(file))}
      >
        <Icon />
        <span class="label">{label || "Diff"}</span>
        {!(isFolder && isOpen) && (
          <NoteCount notes={within.reduce((sum, each) => sum + (notes.get(each)?.length ?? 0), 0)} />
        )}
        {isFolder && isOpen ? <span class="stats">{within.length}</span> : <Stats counts={totalOf(within)} />}
      </button>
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
