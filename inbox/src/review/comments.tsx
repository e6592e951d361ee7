// A comment is part of the draft from its first letter, so one left half typed is still sent.

import { type Signal, signal } from "@preact/signals";
import { MessageSquarePlus, Pencil, Trash2 } from "lucide-preact";
import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { Ask, Comment } from "../api/types.ts";
import { keyName, MOD } from "../lib/keys.ts";
import { clip, isBlank, randomId } from "../lib/text.ts";
import { type Anchor, commentsOf, type DraftComment, writtenComments } from "../state/draft-model.ts";
import { draftOf, editDraft } from "../state/drafts.ts";
import { standingReplies } from "../state/thread.ts";
import { say, warn } from "../state/toast.ts";
import { IconButton, Key, TextBox } from "../ui/controls.tsx";
import { SmallButton } from "../ui/notice.tsx";

const COMMENTS_MAX = 200;
/** Short enough that a hundred comments still fit in one reply. */
const QUOTE_MAX = 400;

/** A comment on show. One in the draft has an id; one that was sent has a `label`. */
export type Note = Comment & { id?: string; label?: string };

export class Commenting {
  /** The comment whose editor is open. */
  readonly editing: Signal<string | undefined> = signal();
  readonly ask: Ask;
  readonly enabled: boolean;

  constructor(ask: Ask, enabled: boolean) {
    this.ask = ask;
    this.enabled = enabled;
  }

  notes(): Note[] {
    const sent = standingReplies(this.ask.thread).flatMap(({ reply }) => commentsOf(reply));
    const drafts = this.enabled ? draftOf(this.ask.id).comments : [];
    const shown = drafts.filter(({ id, text }) => id === this.editing.value || !isBlank(text));
    return [...sent.map((comment) => ({ ...comment, label: "Sent" })), ...shown];
  }

  /** The comment being edited, if there is one. */
  current(): DraftComment | undefined {
    return draftOf(this.ask.id).comments.find(({ id }) => id === this.editing.peek());
  }

  /** Opens an editor at a place: a new one, or the one given, moved there with its text. */
  start(anchor: Anchor, moved?: DraftComment): void {
    const others = writtenComments(draftOf(this.ask.id)).filter(({ id }) => id !== moved?.id);
    if (others.length >= COMMENTS_MAX) {
      warn(`A review takes at most ${COMMENTS_MAX} comments.`);
      return;
    }
    const quote = isBlank(anchor.quote) ? undefined : clip(anchor.quote ?? "", QUOTE_MAX);
    const endLine = anchor.endLine === anchor.line ? undefined : anchor.endLine;
    const comment = { ...anchor, endLine, quote, id: randomId(), text: moved?.text ?? "" };
    editDraft(this.ask, () => ({ comments: [...others, comment] }));
    this.editing.value = comment.id;
  }

  write(id: string, text: string): void {
    editDraft(this.ask, ({ comments }) => ({
      comments: comments.map((each) => (each.id === id ? { ...each, text } : each)),
    }));
  }

  remove(id: string): void {
    const removed = writtenComments(draftOf(this.ask.id)).find((comment) => comment.id === id);
    editDraft(this.ask, ({ comments }) => ({ comments: comments.filter((comment) => comment.id !== id) }));
    if (!removed) return;
    const restore = () => editDraft(this.ask, ({ comments }) => ({ comments: [...comments, removed] }));
    say({ text: "Comment deleted", action: { label: "Undo", run: restore } });
  }
}

export const CommentingContext = createContext<Commenting | undefined>(undefined);

export function useNotes(block: number | undefined): Note[] {
  const commenting = useContext(CommentingContext);
  return block === undefined ? [] : (commenting?.notes().filter((note) => note.block === block) ?? []);
}

export function linesOf({ line, endLine, side }: Anchor): string | undefined {
  if (line === undefined) return undefined;
  return `${side === "old" ? "old " : ""}${endLine ? `lines ${line}–${endLine}` : `line ${line}`}`;
}

export const placeOf = (anchor: Anchor): string =>
  [anchor.file, linesOf(anchor)].filter(Boolean).join(", ") || `part ${anchor.block + 1}`;

export function CommentButton({ anchor, label }: { anchor: Anchor; label: string }) {
  const commenting = useContext(CommentingContext);
  if (!commenting?.enabled) return null;
  return (
    <span class="add-comment">
      <IconButton icon={MessageSquarePlus} label={label} onClick={() => commenting.start(anchor)} />
    </span>
  );
}

function Editor({ note, id, commenting }: { note: Note; id: string; commenting: Commenting }) {
  const box = useRef<HTMLTextAreaElement>(null);
  const opener = useRef(document.activeElement);
  useLayoutEffect(() => {
    box.current?.focus({ preventScroll: true });
    box.current?.closest(".note")?.scrollIntoView({ block: "nearest" });
  }, []);
  const finish = () => {
    commenting.editing.value = undefined;
    if (opener.current instanceof HTMLButtonElement) opener.current.focus({ preventScroll: true });
  };
  return (
    <>
      <TextBox
        boxRef={box}
        label={`Comment on ${placeOf(note)}`}
        placeholder="Leave a comment"
        value={note.text}
        onText={(text) => commenting.write(id, text)}
        onKeyDown={(event) => {
          if (!["escape", "mod+enter", "mod+shift+enter"].includes(keyName(event))) return;
          event.preventDefault();
          finish();
        }}
      />
      <footer>
        <span>Sent with your verdict</span>
        <SmallButton onClick={finish}>
          Done <Key name={`${MOD} ↵`} />
        </SmallButton>
      </footer>
    </>
  );
}

/** `placed` says that the line it is about is just above, so neither file nor quote need repeating. */
function NoteCard({ note, placed }: { note: Note; placed: boolean }) {
  const commenting = useContext(CommentingContext);
  const id = commenting?.enabled ? note.id : undefined;
  const editing = id !== undefined && commenting?.editing.value === id;
  const edit = () => {
    if (commenting) commenting.editing.value = id;
  };
  return (
    <li class="note" data-draft={note.id ? "" : undefined}>
      <header>
        {(note.label || id) && <span class={id ? "tag accent" : "tag"}>{note.label ?? "Pending"}</span>}
        <span class="place">{placed ? linesOf(note) : placeOf(note)}</span>
        {id && !editing && <IconButton icon={Pencil} label="Edit comment" onClick={edit} />}
        {id && <IconButton icon={Trash2} label="Delete comment" onClick={() => commenting?.remove(id)} />}
      </header>
      {note.quote && !placed && <blockquote>{note.quote}</blockquote>}
      {editing && commenting ? (
        <Editor note={note} id={id} commenting={commenting} />
      ) : (
        <p class="words">{note.text}</p>
      )}
    </li>
  );
}

export function Notes({ notes, placed = () => false }: { notes: Note[]; placed?(note: Note): boolean }) {
  if (notes.length === 0) return null;
  return (
    <ul class="notes">
      {notes.map((note, index) => (
        <NoteCard key={note.id ?? index} note={note} placed={placed(note)} />
      ))}
    </ul>
  );
}
