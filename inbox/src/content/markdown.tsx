import { CodeXml } from "lucide-preact";
import type { Token } from "marked";
import { type ComponentChild, type ComponentChildren, createContext, h } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { lazyComponent } from "../lib/hooks.ts";
import { classes } from "../lib/text.ts";
import { Boundary, Notice } from "../ui/notice.tsx";
import { blockParts } from "./markdown-blocks.ts";
import { lex } from "./markdown-lexer.ts";
import type { ElementPart, Part } from "./markdown-parts.ts";
import { paint } from "./painted.tsx";
import { Snippet } from "./snippet.tsx";

const Diagram = lazyComponent(async () => (await import("./mermaid.tsx")).Diagram);

/** Each is work for a worker. Those beyond it are plain text. */
const FENCES_MAX = 100;

/** Draws an image that came with the text, given its destination. For any other it gives nothing. */
export type ImageFinder = (href: string, alt: string) => ComponentChild;
export const ImagesContext = createContext<ImageFinder>(() => undefined);

function Fence({ info, code, plain }: { info: string; code: string; plain: boolean }) {
  const [language] = info.toLowerCase().split(/\s/);
  const isDiagram = language === "mermaid" && !plain;
  return (
    <div class="fence">
      {info && !(isDiagram && info === language) && <div class="fence-info">{paint(info)}</div>}
      {isDiagram ? <Diagram code={code} /> : <Snippet code={code} language={plain ? undefined : language} />}
    </div>
  );
}

function attributesOf({ tag, class: name, align, columns, marker, children }: ElementPart): object {
  // A wide table scrolls, so the keyboard must reach it.
  if (tag === "table") return { tabIndex: 0 };
  if (marker) return { style: { listStyleType: `"${marker} "` } };
  if (tag !== "ol") return { class: name, align, colSpan: columns };
  const markerChars = (item: Part) => (typeof item !== "string" && item.kind === "element" && item.marker?.length) || 0;
  return { style: { "--marker-chars": children.reduce((most, item) => Math.max(most, markerChars(item)), 0) } };
}

function drawn(parts: Part[], findImage: ImageFinder): ComponentChild[] {
  let fences = 0;
  function draw(part: Part): ComponentChild {
    if (typeof part === "string") return paint(part);
    switch (part.kind) {
      case "fence":
        return <Fence info={part.info} code={part.code} plain={++fences > FENCES_MAX} />;
      case "image":
        return findImage(part.href, part.alt) ?? part.children.map(draw);
      case "link":
        return (
          <a href={part.href} title={part.href} target="_blank" rel="noopener noreferrer nofollow">
            {part.children.map(draw)}
          </a>
        );
      case "element":
        return h(part.tag, attributesOf(part), part.children.map(draw));
    }
  }
  return parts.map(draw);
}

/** Blocks of Markdown, to go in an element of the class `prose`. */
export function Prose({ tokens }: { tokens: Token[] }) {
  const findImage = useContext(ImagesContext);
  return useMemo(() => <>{drawn(blockParts(tokens), findImage)}</>, [tokens, findImage]);
}

/** Stands in for content that cannot be drawn. */
export function AsWritten({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <>
      <Notice>{children ?? "This cannot be drawn, so it is shown as written."}</Notice>
      <Snippet code={text} />
    </>
  );
}

interface ToggleProps {
  shown: boolean;
  onChange(shown: boolean): void;
  label?: string;
}

export function SourceToggle({ shown, onChange, label = "Markdown source" }: ToggleProps) {
  return (
    <button
      type="button"
      class="icon-button source-toggle"
      aria-label={label}
      title={label}
      aria-pressed={shown}
      onClick={() => onChange(!shown)}
    >
      <CodeXml />
    </button>
  );
}

interface Props {
  text: string;
  class?: string;
}

function Field({ text, class: extra }: Props) {
  const tokens = useMemo(() => lex(text), [text]);
  const [showsSource, setShowsSource] = useState(false);
  return (
    <div class={classes("prose has-source", extra)}>
      {showsSource ? <Snippet code={text} /> : <Prose tokens={tokens} />}
      <SourceToggle shown={showsSource} onChange={setShowsSource} />
    </div>
  );
}

export function Markdown(props: Props) {
  return (
    <Boundary fallback={<AsWritten text={props.text} />}>
      <Field {...props} />
    </Boundary>
  );
}
