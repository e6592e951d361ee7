import { MessageSquarePlus, Pencil, Trash2 } from "lucide-preact";
import { useContext } from "preact/hooks";
import { paint } from "../content/painted.tsx";
import { isBlank } from "../lib/text.ts";
import type { Anchor } from "../state/draft-model.ts";
import { IconButton } from "../ui/controls.tsx";
import { CommentingContext, type Note, ViewContext } from "./commenting.ts";
import { Editor, useReplacedText } from "./editor.tsx";
import { placeInFile, placeOf, spansOf } from "./places.ts";

/** The comments on a block of this round. Those on an earlier round's lines are shown with those lines. */
export function useNotes(block: number | undefined): Note[] {
  const commenting = useContext(CommentingContext);
  if (block === undefined || !commenting) return [];
  return [...commenting.earlier.value, ...commenting.notes()].filter((note) => note.block === block && !note.round);
}

export function CommentButton({ anchor, label }: { anchor: Anchor; label: string }) {
  const commenting = useContext(CommentingContext);
  const view = useContext(ViewContext);
  if (!commenting?.enabled) return null;
  return (
    <span class="add-comment">
      <IconButton icon={MessageSquarePlus} label={label} onClick={() => commenting.start(anchor, view)} />
    </span>
  );
}

function Suggestion({ note, text }: { note: Note; text: string }) {
  const replaced = useReplacedText(note);
  return (
    <figure class="suggestion">
      <figcaption>{text === "" ? "Suggested: delete these lines" : "Suggested change"}</figcaption>
      {replaced !== undefined && <del>{paint(replaced)}</del>}
      {text !== "" && <ins>{paint(text)}</ins>}
    </figure>
  );
}

function Quotes({ note }: { note: Note }) {
  const spans = spansOf(note).filter(({ quote }) => quote);
  return (
    <>
      {spans.map(({ quote, side }, at) => (
        <blockquote key={at} class={spans.length > 1 ? side : undefined}>
          {quote}
        </blockquote>
      ))}
    </>
  );
}

/** `placed` says that the line it is about is just above, so neither file nor quote need repeating. */
function NoteCard({ note, placed }: { note: Note; placed: boolean }) {
  const commenting = useContext(CommentingContext);
  const view = useContext(ViewContext);
  const id = commenting?.enabled ? note.id : undefined;
  const open = commenting?.editing.value;
  const editing = id !== undefined && open?.id === id && open.view === view;
  // A draft that was brought over from a round whose lines are gone names that round and no line.
  const outdated = note.outdated ?? (note.round !== undefined && note.line === undefined && note.quote !== undefined);
  if (note.id && !editing && isBlank(note.text) && note.suggestion === undefined) return null;
  return (
    <li class="note" data-draft={note.id ? "" : undefined} data-outdated={outdated ? "" : undefined}>
      <header>
        {(note.label || id) && <span class={id ? "tag accent" : "tag"}>{note.label ?? "Pending"}</span>}
        {outdated && <span class="tag needs_you">Outdated</span>}
        <span class="place">{placed ? placeInFile(note) : placeOf(note)}</span>
        {id && !editing && <IconButton icon={Pencil} label="Edit comment" onClick={() => commenting?.edit(id, view)} />}
        {id && <IconButton icon={Trash2} label="Delete comment" onClick={() => commenting?.remove(id)} />}
      </header>
      {!placed && <Quotes note={note} />}
      {editing && commenting ? (
        <Editor note={note} id={id} commenting={commenting} />
      ) : (
        <>
          {!isBlank(note.text) && <p class="words">{note.text}</p>}
          {note.suggestion !== undefined && <Suggestion note={note} text={note.suggestion} />}
        </>
      )}
    </li>
  );
}

export function Notes({ notes, placed = () => false }: { notes: Note[]; placed?(note: Note): boolean }) {
  if (notes.length === 0) return null;
  return (
    <ul class="notes">
      {notes.map((note, index) => (
        <NoteCard key={note.id ?? index} note={note} placed={!note.outdated && placed(note)} />
      ))}
    </ul>
  );
}
