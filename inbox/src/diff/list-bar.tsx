import { ChevronsDownUp, ChevronsUpDown, FolderTree, Pilcrow } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { count } from "../lib/text.ts";
import { diffLayout, narrow } from "../state/prefs.ts";
import { IconButton, Segments } from "../ui/controls.tsx";
import { Stats } from "./file.tsx";
import type { ListState } from "./list-state.ts";
import { type ListedFile, totalOf } from "./listed.ts";

interface Props {
  files: ListedFile[];
  state: ListState;
  /** What it counts. */
  noun: string;
  allFolded: boolean;
  treeShown: boolean;
  onToggleTree(): void;
}

export function ListBar({ files, state, noun, allFolded, treeShown, onToggleTree }: Props) {
  const counted = useMemo(() => files.filter(({ message }) => !message), [files]);
  const total = useMemo(() => totalOf(files), [files]);
  const viewed = counted.filter((file) => state.isViewed(file)).length;
  const hiding = state.ignoreWhitespace.value;
  const toggleWhitespace = () => {
    state.ignoreWhitespace.value = !hiding;
  };
  return (
    <div class="diff-bar">
      {files.length > 1 ? (
        <button type="button" class="button small" title="File tree" aria-expanded={treeShown} onClick={onToggleTree}>
          <FolderTree /> {count(counted.length, noun)}
        </button>
      ) : (
        <strong>{count(counted.length, noun)}</strong>
      )}
      <span class="summary">
        <Stats counts={total} />
        {viewed > 0 && <span class="muted">{viewed.toLocaleString("en")} viewed</span>}
      </span>
      <button
        type="button"
        class="button small"
        aria-label="Hide whitespace"
        title="Hide changes of whitespace"
        aria-pressed={hiding}
        onClick={toggleWhitespace}
      >
        {narrow.value ? <Pilcrow /> : "Hide whitespace"}
      </button>
      {!narrow.value && (
        <Segments
          label="Diff layout"
          value={diffLayout.value}
          options={[
            ["unified", "Unified"],
            ["split", "Split"],
          ]}
          onChange={(layout) => {
            diffLayout.value = layout;
          }}
        />
      )}
      {files.length > 1 && (
        <IconButton
          icon={allFolded ? ChevronsUpDown : ChevronsDownUp}
          label={allFolded ? "Unfold all files" : "Fold all files"}
          onClick={() => state.fold(files, !allFolded)}
        />
      )}
    </div>
  );
}
