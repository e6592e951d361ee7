// The box in which a reply or a message is written, with its images and buttons.
import { ImagePlus, RotateCw, X } from "lucide-preact";
import type { ComponentChildren, RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { StoredImage } from "../content/image.tsx";
import { classes } from "../lib/text.ts";
import { attach, attachments, type ImageHolder, removeAttachment } from "../state/attachments.ts";
import { IconButton } from "./controls.tsx";
import { Spinner } from "./notice.tsx";

/** Of several boxes on screen, the one that an event was aimed at, or else the foremost. */
function composerFor({ target }: Event): Element | null {
  const aimedAt = target instanceof Element ? target.closest(".composer") : null;
  const first = (selector: string) => document.querySelector(selector);
  return aimedAt ?? first("dialog .composer") ?? first("main .composer") ?? first(".composer");
}

/** Takes images pasted or dropped anywhere on the page. Says whether one is being dragged over it. */
function useIncomingImages(holder: ImageHolder, composer: RefObject<HTMLElement | null>): boolean {
  const [dragging, setDragging] = useState(false);
  // A paste may come before the effect has run again.
  const latest = useRef(holder);
  latest.current = holder;
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    const take = (event: Event, data: DataTransfer | null) => {
      setDragging(false);
      if (!data?.files.length || composerFor(event) !== composer.current) return;
      event.preventDefault();
      void attach(latest.current, [...data.files]);
    };
    const hover = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setDragging(composerFor(event) === composer.current);
    };
    // Office programs put a picture of copied text beside the text itself.
    const isText = (data: DataTransfer | null) =>
      data?.types.includes("text/html") && data.types.includes("text/plain");
    addEventListener("paste", (event) => isText(event.clipboardData) || take(event, event.clipboardData), { signal });
    addEventListener("drop", (event) => take(event, event.dataTransfer), { signal });
    addEventListener("dragover", hover, { signal });
    addEventListener("dragleave", (event) => event.relatedTarget || setDragging(false), { signal });
    return () => listening.abort();
  }, [composer]);
  return dragging;
}

export function DraftImages({ holder }: { holder: ImageHolder }) {
  const images = holder.images();
  const pending = attachments.value.filter(({ holderId, place }) => holderId === holder.id && place === holder.place);
  if (images.length + pending.length === 0) return null;
  const remove = (id: string) => holder.setImages(holder.images().filter((each) => each !== id));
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
          void attach(holder, [file]);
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

interface Props {
  holder: ImageHolder;
  /** Where new images go, if not into the box itself. */
  incoming?: ImageHolder;
  textBox: ComponentChildren;
  /** Shown in place of the status. */
  warning?: string;
  status?: ComponentChildren;
  children: ComponentChildren;
}

export function ComposerBox({ holder, incoming = holder, textBox, warning, status, children }: Props) {
  const composer = useRef<HTMLDivElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const dragging = useIncomingImages(incoming, composer);
  const where = incoming.place ? ` to ${incoming.place}` : "";
  return (
    <div ref={composer} class={classes("composer", dragging && "dragging", !textBox && "bare")} data-draft="">
      {textBox}
      <DraftImages holder={holder} />
      <div class="composer-bar">
        <IconButton icon={ImagePlus} label={`Attach an image${where}`} onClick={() => picker.current?.click()} />
        <input
          ref={picker}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            void attach(incoming, [...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
        <span class={classes("composer-status", Boolean(warning) && "hint")} role="status">
          {dragging ? `Drop to attach${where}` : warning || status}
        </span>
        <div class="composer-actions">{children}</div>
      </div>
    </div>
  );
}
