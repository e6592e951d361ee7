// One file from the agent's disk: Markdown with the images that it names, code, or an image.
import type { ComponentChildren } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { fetchBlob, fetchManifest, ShownAskContext } from "../api/blobs.ts";
import type { Block, FileVersion, ManifestFile } from "../api/types.ts";
import { textOfBytes } from "../lib/bytes.ts";
import { lazyComponent, useLoaded } from "../lib/hooks.ts";
import { count } from "../lib/text.ts";
import { CommentButton, Notes, useNotes } from "../review/comments.tsx";
import { Passages } from "../review/passages.tsx";
import { Boundary, Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import "../styles/file-block.css";
import { BlobImage } from "./image.tsx";
import { type ImageFinder, ImagesContext, Prose, SourceToggle } from "./markdown.tsx";
import { lex } from "./markdown-lexer.ts";
import { paint } from "./painted.tsx";

const CodeBlock = lazyComponent(async () => (await import("../diff/blocks.tsx")).CodeBlock);

const MARKDOWN_NAME = /\.(md|markdown|mdx|mdown|mkd)$/i;
/** Markdown is drawn all at once. A longer file is shown as code, which is drawn as it is scrolled. */
const MARKDOWN_CHARS_MAX = 300_000;

interface Props {
  block: Extract<Block, { type: "file" }>;
  /** Its place in a review, if it takes comments. */
  index?: number;
}

interface StoredFile {
  manifest: string;
  version: FileVersion;
  text?: string;
  images: ManifestFile[];
}

async function loadFile(askId: string, manifest: string): Promise<StoredFile> {
  const [file, ...images] = (await fetchManifest(askId, manifest)).files;
  const version = file?.new;
  if (!version) throw new Error("It was not sent.");
  const hasText = version.kind === "text" && version.size > 0;
  return { manifest, version, images, text: hasText ? textOfBytes(await fetchBlob(askId, version.hash)) : undefined };
}

/** Parsers differ on whether a destination keeps its percent-encoding and its `./`. */
function normalised(destination: string): string {
  const path = destination.replace(/^(\.\/)+/, "");
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function imageFinder(askId: string, images: ManifestFile[]): ImageFinder {
  const exact = new Map(images.map((image) => [image.path, image.new]));
  const alike = new Map(images.map((image) => [normalised(image.path), image.new]));
  return (href, alt) => {
    const version = exact.get(href) ?? alike.get(normalised(href));
    if (version?.kind !== "image") return undefined;
    return (
      <span class="inline-image">
        <BlobImage askId={askId} version={version} alt={`Image: ${alt || href}`} />
        {alt && <span class="target">{alt}</span>}
      </span>
    );
  };
}

function describe({ kind, size }: FileVersion): string {
  if (size === 0) return "This file is empty.";
  const what = kind === "too_large" ? "This file is too large to show" : "This file is not text, so it is not shown";
  return `${what}: ${count(size, "byte")}.`;
}

interface NamedProps extends Props {
  control?: ComponentChildren;
  children: ComponentChildren;
}

/** The file's name and caption above it, with the comments that are on no line of it. */
function Named({ block: { path, caption }, index, control, children }: NamedProps) {
  const notes = useNotes(index).filter(({ line }) => line === undefined);
  return (
    <section class="shown-file" data-file={index === undefined ? undefined : path}>
      <header>
        <div>
          <code>{paint(path)}</code>
          {caption && <p class="caption">{caption}</p>}
        </div>
        {index !== undefined && <CommentButton anchor={{ block: index, file: path }} label={`Comment on ${path}`} />}
        {control}
      </header>
      <Notes notes={notes} />
      {children}
    </section>
  );
}

type TextProps = Props & { text: string; images: ManifestFile[] };

function Document({ text }: { text: string }) {
  const tokens = useMemo(() => lex(text), [text]);
  return (
    <div class="prose">
      <Prose tokens={tokens} />
    </div>
  );
}

function MarkdownFile({ block, index, text, images }: TextProps) {
  const askId = useContext(ShownAskContext);
  const findImage = useMemo(() => imageFinder(askId, images), [askId, images]);
  const [showsSource, setShowsSource] = useState(false);
  const toggle = <SourceToggle shown={showsSource} onChange={setShowsSource} />;
  // As code, the file has a header of its own that takes and shows the comments on all of it.
  return (
    <Named block={block} index={showsSource ? undefined : index} control={toggle}>
      <ImagesContext value={findImage}>
        {showsSource ? (
          <CodeBlock block={{ type: "code", code: text, filename: block.path }} index={index} />
        ) : index === undefined ? (
          <Document text={text} />
        ) : (
          <Passages text={text} block={index} file={block.path} />
        )}
      </ImagesContext>
    </Named>
  );
}

function TextFile(props: TextProps) {
  const { block, index, text } = props;
  const asCode = (
    <>
      {block.caption && <p class="caption">{block.caption}</p>}
      <CodeBlock block={{ type: "code", code: text, filename: block.path }} index={index} />
    </>
  );
  if (!MARKDOWN_NAME.test(block.path) || text.length > MARKDOWN_CHARS_MAX) return asCode;
  return (
    <Boundary fallback={asCode}>
      <MarkdownFile {...props} />
    </Boundary>
  );
}

export function FileBlock({ block, index }: Props) {
  const askId = useContext(ShownAskContext);
  const manifest = block.snapshot?.manifest ?? "";
  const { value, problem, reload } = useLoaded(() => loadFile(askId, manifest), [askId, manifest]);
  // The round before must not stand in for this one while it loads.
  const file = value?.manifest === manifest ? value : undefined;
  if (file?.text !== undefined) return <TextFile block={block} index={index} text={file.text} images={file.images} />;
  return (
    <Named block={block} index={index}>
      {problem ? (
        <Notice tone="warning" action={<SmallButton onClick={reload}>Try again</SmallButton>}>
          This file did not load. {problem}
        </Notice>
      ) : !file ? (
        <Spinner />
      ) : file.version.kind === "image" ? (
        <figure>
          <BlobImage askId={askId} version={file.version} alt={`Image: ${block.caption ?? block.path}`} />
        </figure>
      ) : (
        <Notice>{describe(file.version)}</Notice>
      )}
    </Named>
  );
}
