import { ChevronDown, ChevronRight, FoldVertical, MessageSquare, UnfoldVertical } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { paint } from "../content/painted.tsx";
import { memoizedComponent } from "../lib/hooks.ts";
import { classes } from "../lib/text.ts";
import type { Note } from "../review/commenting.ts";
import { CommentButton } from "../review/comments.tsx";
import { CopyButton, IconButton } from "../ui/controls.tsx";
import { estimatedHeight, FileBody } from "./file-body.tsx";
import type { ListState } from "./list-state.ts";
import { type Counts, hasLines, type ListedFile } from "./listed.ts";
import { WhenNear } from "./when-near.tsx";

const BODY_COST_ROWS = 5;

export function Stats({ counts }: { counts: Counts | undefined }) {
  const { additions = 0, deletions = 0 } = counts ?? {};
  return (
    <span class="stats">
      {additions > 0 && <span class="plus">+{additions.toLocaleString("en")}</span>}
      {deletions > 0 && <span class="minus">−{deletions.toLocaleString("en")}</span>}
    </span>
  );
}

export function NoteCount({ notes }: { notes: number }) {
  if (notes === 0) return null;
  return (
    <span class="note-count" title="Comments">
      <MessageSquare /> {notes}
    </span>
  );
}

export const titleOf = ({ name, code }: ListedFile): string => name || (code ? (code.language ?? "Code") : "Diff");

function Name({ file }: { file: ListedFile }) {
  const name = titleOf(file);
  const folderEnd = file.message ? 0 : name.lastIndexOf("/") + 1;
  return (
    <span>
      <span class="folder">{paint(`${file.from ? `${file.from} → ` : ""}${name.slice(0, folderEnd)}`)}</span>
      {paint(name.slice(folderEnd))}
    </span>
  );
}

export interface FileProps {
  file: ListedFile;
  state: ListState;
  notes?: Note[];
  split?: boolean;
  /** Draw every line now, not as it nears the screen. */
  eager: boolean;
  /** It is at the top of its list, or is being jumped to. */
  first?: boolean;
  folded: boolean;
  viewed?: boolean;
}

export const FileView = memoizedComponent((props: FileProps) => {
  const { file, state, notes = [], split = false, eager, first, folded, viewed } = props;
  const section = useRef<HTMLElement>(null);
  const [counted, setCounted] = useState<Counts>();
  const revealed = state.revealedIn(file);
  const isWhole = revealed.value.some(([, end]) => end === Infinity);
  const { address, oldAddress } = file;
  const name = titleOf(file);

  /** The header sticks while its file scrolls. Folding from there would leave it far above the screen. */
  function keepInView(): void {
    const [whole, header] = [section.current, section.current?.firstElementChild];
    if (whole && header && header.getBoundingClientRect().top - whole.getBoundingClientRect().top > 8)
      whole.scrollIntoView();
  }
  function toggleFold(): void {
    keepInView();
    state.fold([file], !folded);
  }
  function toggleViewed(): void {
    keepInView();
    state.setViewed(file, !viewed);
  }
  function toggleWhole(): void {
    revealed.value = isWhole ? [] : [[0, Infinity]];
  }
  return (
    <section
      ref={section}
      class={classes("file", file.message && "message", viewed && "viewed")}
      data-key={file.key}
      data-block={address?.block}
      data-file={address ? (address.file ?? "") : file.name}
      data-old-file={oldAddress && (oldAddress.file ?? "")}
      data-round={oldAddress?.round}
    >
      <header>
        <button type="button" class="file-name" aria-expanded={!folded} onClick={toggleFold}>
          {folded ? <ChevronRight /> : <ChevronDown />}
          <Name file={file} />
        </button>
        <div class="file-facts">
          {file.message && <span class="tag">message</span>}
          {file.change && <span class={`tag ${file.change}`}>{file.change}</span>}
          {file.modes && <span class="tag needs_you">{file.modes.join(" → ")}</span>}
          {file.generated && <span class="tag">generated</span>}
          <NoteCount notes={notes.length} />
          <Stats counts={file.counts ?? counted} />
        </div>
        {file.code && <CopyButton text={file.code.text} label="Copy code" />}
        {!folded && hasLines(file.old) && hasLines(file.new) && (
          <IconButton
            icon={isWhole ? FoldVertical : UnfoldVertical}
            label={isWhole ? `Show only the changes of ${name}` : `Show all of ${name}`}
            onClick={toggleWhole}
          />
        )}
        {address && !folded && <CommentButton anchor={address} label={`Comment on ${name}`} />}
        {state.askId && !file.message && (
          <label class="viewed-tick">
            <input type="checkbox" checked={viewed} aria-label={`Viewed ${name}`} onChange={toggleViewed} />
            <span>Viewed</span>
          </label>
        )}
      </header>
      {!folded && (
        <WhenNear
          class="file-body"
          rows={BODY_COST_ROWS}
          estimate={estimatedHeight(file)}
          pinned={eager || notes.some(({ id }) => id)}
          first={first}
        >
          {() => (
            <FileBody
              file={file}
              notes={notes}
              split={split}
              eager={eager}
              ignoreWhitespace={state.ignoreWhitespace.value}
              revealed={revealed}
              onCounted={setCounted}
            />
          )}
        </WhenNear>
      )}
    </section>
  );
});
