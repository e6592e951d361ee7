// What is below a file's name: its pictures, or its lines once they have loaded.
import type { Signal } from "@preact/signals";
import { useEffect, useMemo, useState } from "preact/hooks";
import { messageOf } from "../api/client.ts";
import { BlobImage, StoredImage } from "../content/image.tsx";
import { count } from "../lib/text.ts";
import type { Note } from "../review/commenting.ts";
import { Notes } from "../review/comments.tsx";
import { Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import { CONTEXT_LINES, type Stretch } from "./excerpt.ts";
import { Lines, ROW_HEIGHT_PX } from "./lines.tsx";
import { type Counts, countsOf, isComparable, isSameContent, type ListedFile, type Version } from "./listed.ts";
import { compareVersions } from "./load.ts";
import { FileModel } from "./model.ts";
import { type ComparedLine, linesOfCompared, withoutWhitespaceChanges } from "./sides.ts";

/** Browsers cannot scroll through the true height of the largest reviews. */
const ESTIMATE_PX_MAX = 1_600;
const PICTURE_PX = 240;
const REMARK_PX = 40;

export function estimatedHeight(file: ListedFile): number {
  const remark = file.remark ? REMARK_PX : 0;
  if (file.lines) return remark + file.lines.length * ROW_HEIGHT_PX;
  if (!isComparable(file)) return remark + ((file.new ?? file.old)?.kind === "image" ? PICTURE_PX : 0);
  const { additions = 10, deletions = 0 } = file.counts ?? {};
  const context = file.old && file.new ? 2 * CONTEXT_LINES + 3 : 0;
  return remark + Math.min((additions + deletions + context) * ROW_HEIGHT_PX, ESTIMATE_PX_MAX);
}

function Picture({ version, label, name }: { version: Version | undefined; label: string; name: string }) {
  if (version?.kind !== "image") return null;
  const { askId = "", hash = "", size = 0, uploadId } = version;
  const alt = `${label}: ${name}`;
  return (
    <figure>
      <figcaption>{label}</figcaption>
      {uploadId ? (
        <StoredImage uploadId={uploadId} alt={alt} />
      ) : (
        <BlobImage askId={askId} version={{ ...version, hash, size }} alt={alt} />
      )}
    </figure>
  );
}

function Pictures({ file: { old, new: now, name } }: { file: ListedFile }) {
  if (old?.kind !== "image" && now?.kind !== "image") return null;
  const same = isSameContent(old, now);
  return (
    <div class="pictures">
      {!same && <Picture version={old} label="Before" name={name} />}
      <Picture version={now} label={same ? "Unchanged" : "After"} name={name} />
    </div>
  );
}

/** The lines on show stay until those with whitespace treated otherwise have come. */
function useLines(file: ListedFile, ignoreWhitespace: boolean) {
  const [loaded, setLoaded] = useState<{ file: ListedFile; lines?: ComparedLine[]; problem?: string }>();
  const [attempt, setAttempt] = useState(0);
  const pasted = useMemo<ComparedLine[] | undefined>(
    () =>
      file.lines && ignoreWhitespace && !file.raw && !file.message ? withoutWhitespaceChanges(file.lines) : file.lines,
    [file, ignoreWhitespace],
  );
  useEffect(() => {
    if (file.lines || !isComparable(file)) return;
    const wanted = new AbortController();
    const { signal } = wanted;
    compareVersions(file.old, file.new, { ignoreWhitespace, signal }).then(
      (compared) => signal.aborted || setLoaded({ file, lines: linesOfCompared(compared) }),
      (error) => signal.aborted || setLoaded({ file, problem: messageOf(error) }),
    );
    return () => wanted.abort();
  }, [file, ignoreWhitespace, attempt]);
  const own = loaded?.file === file ? loaded : undefined;
  return { lines: pasted ?? own?.lines, problem: own?.problem, retry: () => setAttempt(attempt + 1) };
}

export interface BodyProps {
  file: ListedFile;
  notes: Note[];
  split: boolean;
  eager: boolean;
  ignoreWhitespace: boolean;
  revealed: Signal<Stretch[]>;
  onCounted(counts: Counts): void;
}

export function FileBody({ ignoreWhitespace, onCounted, ...shared }: BodyProps) {
  const { file, notes } = shared;
  const { lines, problem, retry } = useLines(file, ignoreWhitespace);
  const model = useMemo(() => lines && new FileModel(file, lines), [file, lines]);
  const hidden = useMemo(() => lines?.filter(({ oldText }) => oldText !== undefined).length ?? 0, [lines]);
  useEffect(() => {
    if (lines && !file.counts && hidden === 0) onCounted(countsOf(lines));
  }, [lines]);
  const loading = !model && !problem && isComparable(file);
  return (
    <>
      {file.remark && <p class="file-remark">{file.remark}</p>}
      {hidden > 0 && <p class="file-remark hiding">A change of whitespace is hidden in {count(hidden, "line")}.</p>}
      <Pictures file={file} />
      {model ? <Lines model={model} {...shared} /> : !loading && <Notes notes={notes} />}
      {problem && (
        <Notice tone="warning" action={<SmallButton onClick={retry}>Try again</SmallButton>}>
          This file did not load. {problem}
        </Notice>
      )}
      {loading && (
        <div class="loading" style={{ height: `${estimatedHeight(file) - (file.remark ? REMARK_PX : 0)}px` }}>
          <Spinner />
        </div>
      )}
    </>
  );
}
