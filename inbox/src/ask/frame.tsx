// What the three kinds of ask share: the scrolling body, and the box or status line below it.
import { ImagePlus, RotateCw, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Ask, AskOf, Comment, Kind } from "../api/types.ts";
import { StoredImage } from "../content/image.tsx";
import { useKeys } from "../lib/keys.ts";
import { classes, isBlank } from "../lib/text.ts";
import { sendReply } from "../state/actions.ts";
import { attach, attachments, removeAttachment } from "../state/attachments.ts";
import { draftOf, editDraft, savedDraft } from "../state/drafts.ts";
import { refusals } from "../state/outbox.ts";
import { IconButton, TextBox } from "../ui/controls.tsx";
import { Notice, Spinner } from "../ui/notice.tsx";
import { Byline } from "./byline.tsx";
import { KeptDraft, StatusLine } from "./status-line.tsx";

export interface ViewProps<K extends Kind> {
  ask: AskOf<K>;
  /** It is this person's turn, they may reply, and no reply is on its way. */
  answerable: boolean;
}

interface FrameProps {
  ask: Ask;
  wide?: boolean;
  composer: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({ ask, wide, composer, children }: FrameProps) {
  const scroller = useRef<HTMLDivElement>(null);
  // With focus here, Space and the arrow keys scroll the ask. Focus that someone is using is left alone.
  useLayoutEffect(() => {
    if (document.activeElement === document.body) scroller.current?.focus({ preventScroll: true });
  }, []);
  const refusal = refusals.value.get(ask.id);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div ref={scroller} class="ask-scroll" tabIndex={0}>
        <article class={classes("column", wide && "wide")}>
          {!composer && <KeptDraft ask={ask} />}
          <Byline ask={ask} />
          {children}
        </article>
      </div>
      <div class="ask-foot">
        <div class={classes("column", wide && "wide")}>
          {refusal && <Notice tone="warning">{refusal}</Notice>}
          {composer || <StatusLine ask={ask} />}
        </div>
      </div>
    </>
  );
}

export function useComposer(ask: Ask) {
  const box = useRef<HTMLTextAreaElement>(null);
  const [hint, setHint] = useState<string>();
  const draft = draftOf(ask.id);
  // Any edit answers the hint.
  useEffect(() => setHint(undefined), [draft]);
  const words = isBlank(draft.text) ? undefined : draft.text;
  const images = draft.images.length ? draft.images : undefined;

  /** Says what is missing, where a disabled button would leave the person guessing. */
  function need(what: string): void {
    setHint(what);
    box.current?.focus();
  }
  function askBack(extra: { comments?: Comment[] } = {}): void {
    if (words) sendReply(ask, { outcome: "follow_up", question: words, images, ...extra }, "Asked back");
    else need("Write your question first.");
  }
  return { ask, box, hint, words, images, need, askBack };
}

/** Takes images pasted or dropped anywhere on the page. Says whether one is being dragged over it. */
function useIncomingImages(ask: Ask): boolean {
  const [dragging, setDragging] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    const take = (event: Event, data: DataTransfer | null) => {
      setDragging(false);
      if (!data?.files.length) return;
      event.preventDefault();
      attach(ask, [...data.files]);
    };
    const hover = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(true);
    };
    // Office programs put a picture of copied text beside the text itself.
    const isText = (data: DataTransfer | null) =>
      data?.types.includes("text/html") && data.types.includes("text/plain");
    addEventListener("paste", (event) => isText(event.clipboardData) || take(event, event.clipboardData), { signal });
    addEventListener("drop", (event) => take(event, event.dataTransfer), { signal });
    addEventListener("dragover", hover, { signal });
    addEventListener("dragleave", (event) => event.relatedTarget || setDragging(false), { signal });
    return () => listening.abort();
  }, [ask]);
  return dragging;
}

function DraftImages({ ask }: { ask: Ask }) {
  const { images } = draftOf(ask.id);
  const pending = attachments.value.filter(({ askId }) => askId === ask.id);
  if (images.length + pending.length === 0) return null;
  const remove = (id: string) => editDraft(ask, (draft) => ({ images: draft.images.filter((each) => each !== id) }));
  return (
    <ul class="thumbnails">
      {images.map((id, index) => (
        <li key={id}>
          <StoredImage uploadId={id} alt={`Attached image ${index + 1}`} />
          <IconButton icon={X} label={`Remove image ${index + 1}`} onClick={() => remove(id)} />
        </li>
      ))}
      {pending.map(({ id, file, problem }) => {
        const retry = () => {
          removeAttachment(id);
          attach(ask, [file]);
        };
        return (
          <li key={id}>
            {problem ? (
              <button type="button" class="picture missing" title={problem} onClick={retry}>
                <RotateCw /> Retry upload
              </button>
            ) : (
              <Spinner />
            )}
            <IconButton icon={X} label={`Remove ${file.name}`} onClick={() => removeAttachment(id)} />
          </li>
        );
      })}
    </ul>
  );
}

interface ComposerProps {
  state: ReturnType<typeof useComposer>;
  /** Without one there is no text box, as in a briefing, where each point has its own. */
  label?: string;
  placeholder?: string;
  status?: ComponentChildren;
  children: ComponentChildren;
}

export function Composer({ state: { ask, box, hint }, label, placeholder, status, children }: ComposerProps) {
  const picker = useRef<HTMLInputElement>(null);
  const dragging = useIncomingImages(ask);
  const { draft, refusal } = savedDraft(ask.id).value;
  useKeys({ r: label !== undefined && (() => box.current?.focus()) });
  const warning = hint ?? (refusal && `This draft is saved in this browser only. ${refusal}`);
  return (
    <div class={classes("composer", dragging && "dragging", !label && "bare")} data-draft="">
      {label && (
        <TextBox
          boxRef={box}
          label={label}
          placeholder={placeholder}
          value={draft.text}
          onText={(text) => editDraft(ask, () => ({ text }))}
        />
      )}
      <DraftImages ask={ask} />
      <div class="composer-bar">
        <IconButton icon={ImagePlus} label="Attach an image" onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attach(ask, [...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
        <span class={classes("composer-status", Boolean(warning) && "hint")} role="status">
          {dragging ? "Drop to attach" : warning || status}
        </span>
        <div class="composer-actions">{children}</div>
      </div>
    </div>
  );
}
