// Any number of files, with their tree. Only those near the screen are in the page.
import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { classes, count } from "../lib/text.ts";
import type { Note } from "../review/commenting.ts";
import { Notes } from "../review/comments.tsx";
import { scrollAndHold } from "../review/jump.ts";
import { isAt, sideOf } from "../review/places.ts";
import { diffLayout, narrow } from "../state/prefs.ts";
import { Dialog } from "../ui/controls.tsx";
import { Notice, SmallButton } from "../ui/notice.tsx";
import "../styles/diff.css";
import "../styles/file-list.css";
import { CONTEXT_LINES } from "./excerpt.ts";
import { FileView } from "./file.tsx";
import { estimatedHeight } from "./file-body.tsx";
import { FileTree } from "./file-tree.tsx";
import { ListBar } from "./list-bar.tsx";
import { ListState } from "./list-state.ts";
import type { ListedFile } from "./listed.ts";
import { addressOn } from "./range.ts";
import { matching } from "./tree.ts";
import { inGroupsOf, WhenNear } from "./when-near.tsx";

/** A list this short is drawn whole, so that the browser's Find covers it. */
export const EAGER_LINES_MAX = 300;
const TREE_FROM_FILES = 4;
const SPLIT_BESIDE_TREE_PX = 1_700;
const GROUP_FILES = 12;
const HEADER_PX = 52;

/** Each changed line of a whole file may bring its own context. */
function mostLinesOf({ lines, counts }: ListedFile): number {
  if (lines) return lines.length + 1;
  return counts ? (counts.additions + counts.deletions + 2) * CONTEXT_LINES * 2 : Infinity;
}

/** A diff may name a file twice. A comment goes to the one that has its line. */
export function homeFinder(files: ListedFile[]): (note: Note) => ListedFile | undefined {
  const byName = Map.groupBy(files, ({ address }) => address?.file);
  const byOldName = Map.groupBy(files, ({ oldAddress }) => oldAddress?.file);
  return (note) => {
    const side = sideOf(note);
    const isOnIt = (file: ListedFile) =>
      isAt(note, addressOn(file, side)) || (note.line === undefined && isAt(note, file.oldAddress));
    const named = [...(byName.get(note.file) ?? []), ...(byOldName.get(note.file) ?? [])].filter(isOnIt);
    return named.find(({ lines }) => lines?.some((line) => line[side] === note.line)) ?? named[0];
  };
}

function useCurrentFile(list: RefObject<HTMLElement | null>, state: ListState, wanted: boolean): void {
  useEffect(() => {
    const scroller = list.current?.closest(".ask-scroll");
    if (!scroller || !wanted) return;
    function follow(): void {
      const top = (scroller?.getBoundingClientRect().top ?? 0) + 2 * HEADER_PX - 24;
      const sections = [...(list.current?.querySelectorAll<HTMLElement>(".file") ?? [])];
      state.current.value = sections.find((section) => section.getBoundingClientRect().bottom > top)?.dataset.key;
    }
    follow();
    scroller.addEventListener("scroll", follow, { passive: true });
    return () => scroller.removeEventListener("scroll", follow);
  }, [state, wanted]);
}

interface Props {
  files: ListedFile[];
  notes: Note[];
  /** The review that it is in, if its files take Viewed ticks. */
  askId?: string;
  noun?: string;
}

export function FileList({ files, notes, askId, noun = "file" }: Props) {
  const state = useMemo(() => new ListState(askId), [askId]);
  const list = useRef<HTMLDivElement>(null);
  const [treeWanted, setTreeWanted] = useState<boolean>();
  const [target, setTarget] = useState<{ file: ListedFile }>();
  const split = diffLayout.value === "split" && !narrow.value;
  const hasRoom = !narrow.value && (!split || innerWidth >= SPLIT_BESIDE_TREE_PX);
  const treeShown = treeWanted ?? (files.length >= TREE_FROM_FILES && hasRoom);

  const filter = state.filter.value;
  const shown = useMemo(() => matching(files, filter), [files, filter]);
  const groups = useMemo(() => inGroupsOf(GROUP_FILES, shown), [shown]);
  const eager = useMemo(() => files.reduce((sum, file) => sum + mostLinesOf(file), 0) <= EAGER_LINES_MAX, [files]);
  const homeOf = useMemo(() => (notes.length > 0 ? homeFinder(files) : () => undefined), [files, notes.length > 0]);
  const byFile = Map.groupBy(notes, homeOf);
  const isFolded = (file: ListedFile) => state.isFolded(file, byFile.has(file));
  const heightOf = (file: ListedFile) => HEADER_PX + (isFolded(file) ? 0 : estimatedHeight(file));
  const isInUse = (file: ListedFile) => file === target?.file || byFile.get(file)?.some(({ id }) => id);

  useCurrentFile(list, state, treeShown);
  useLayoutEffect(() => {
    const section = target && list.current?.querySelector(`.file[data-key="${CSS.escape(target.file.key)}"]`);
    if (section) scrollAndHold(section);
  }, [target]);
  // Another set of files is read from its start.
  useLayoutEffect(() => {
    if (list.current && list.current.getBoundingClientRect().top < 0) list.current.scrollIntoView();
  }, [filter]);

  function choose(file: ListedFile): void {
    if (narrow.value) setTreeWanted(false);
    state.fold([file], false);
    setTarget({ file });
  }
  const showAll = () => {
    state.filter.value = "";
  };
  const tree = <FileTree files={shown} state={state} notes={byFile} onChoose={choose} />;
  return (
    <>
      <Notes notes={byFile.get(undefined) ?? []} />
      <div
        ref={list}
        class={classes("file-list", files.length > 1 && "several", treeShown && !narrow.value && "with-tree")}
      >
        <ListBar
          files={files}
          state={state}
          noun={noun}
          allFolded={files.every(isFolded)}
          treeShown={treeShown}
          onToggleTree={() => setTreeWanted(!treeShown)}
        />
        {treeShown &&
          (narrow.value ? (
            <Dialog title={count(files.length, noun)} onClose={() => setTreeWanted(false)}>
              {tree}
            </Dialog>
          ) : (
            tree
          ))}
        <div class="files">
          {shown.length < files.length && (
            <Notice action={<SmallButton onClick={showAll}>Show all</SmallButton>}>
              The filter hides {count(files.length - shown.length, noun)}.
            </Notice>
          )}
          {groups.map((group, nth) => (
            <WhenNear
              // A group of other files starts undrawn, so a new filter does not draw all that were kept.
              key={group[0]?.key}
              class="file-group"
              rows={GROUP_FILES}
              estimate={group.reduce((sum, file) => sum + heightOf(file), 0)}
              pinned={eager || group.some(isInUse)}
              first={nth === 0}
            >
              {() =>
                group.map((file) => (
                  <FileView
                    key={file.key}
                    file={file}
                    state={state}
                    notes={byFile.get(file)}
                    split={split}
                    eager={eager}
                    first={file === shown[0] || file === target?.file}
                    folded={isFolded(file)}
                    viewed={state.isViewed(file)}
                  />
                ))
              }
            </WhenNear>
          ))}
        </div>
      </div>
    </>
  );
}
