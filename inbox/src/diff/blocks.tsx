import { useContext, useMemo } from "preact/hooks";
import { ShownAskContext } from "../api/blobs.ts";
import type { Block } from "../api/types.ts";
import { useLoaded } from "../lib/hooks.ts";
import { Notes, useNotes } from "../review/comments.tsx";
import { canEdit } from "../state/session.ts";
import { Notice, SmallButton, Spinner } from "../ui/notice.tsx";
import { FileView } from "./file.tsx";
import { EAGER_LINES_MAX, FileList } from "./file-list.tsx";
import { ListState } from "./list-state.ts";
import { type ListedFile, listManifest, listPasted } from "./listed.ts";
import { loadManifest, startComparer } from "./load.ts";
import { linesOfText, parseDiff } from "./parse.ts";

interface Props<Type extends Block["type"]> {
  block: Extract<Block, { type: Type }>;
  /** Its place in a review, if it takes comments. */
  index?: number;
}

function BlockFiles({ files, index, empty }: { files: ListedFile[]; index?: number; empty: string }) {
  const askId = useContext(ShownAskContext);
  const notes = useNotes(index);
  const takesTicks = index !== undefined && canEdit.value;
  if (files.length > 0) return <FileList files={files} notes={notes} askId={takesTicks ? askId : undefined} />;
  return (
    <>
      <Notes notes={notes} />
      <Notice>{empty}</Notice>
    </>
  );
}

export function DiffBlock({ block: { diff, filename }, index }: Props<"diff">) {
  const files = useMemo(() => listPasted(parseDiff(diff, filename), index), [diff, filename, index]);
  return <BlockFiles files={files} index={index} empty="This diff is empty." />;
}

/** What was compared with what, since the agent chooses both and may leave paths out. */
function Scope({ block: { base, paths, snapshot } }: Props<"changes">) {
  const commit = (id: string) => <code title={id}>{id.slice(0, 8)}</code>;
  return (
    <p class="scope">
      {snapshot?.tipCommit ? <>Commit {commit(snapshot.tipCommit)}</> : "The working tree"}
      {snapshot?.baseCommit && <> against {commit(snapshot.baseCommit)}</>}
      {base && ` (${base})`}
      {paths?.length ? `, only in ${paths.join(", ")}` : ""}
    </p>
  );
}

export function ChangesBlock({ block, index }: Props<"changes">) {
  const askId = useContext(ShownAskContext);
  const wanted = `${askId} ${index} ${block.snapshot?.manifest}`;
  const { value, problem, reload } = useLoaded(async () => {
    const manifest = loadManifest(askId, block.snapshot);
    startComparer();
    return { wanted, files: listManifest(await manifest, askId, index) };
  }, [wanted]);
  return (
    <>
      <Scope block={block} />
      {problem ? (
        <Notice tone="warning" action={<SmallButton onClick={reload}>Try again</SmallButton>}>
          These changes did not load. {problem}
        </Notice>
      ) : value?.wanted === wanted ? (
        <BlockFiles files={value.files} index={index} empty="No file has changed." />
      ) : (
        <Spinner />
      )}
    </>
  );
}

export function CodeBlock({ block: { code: text, language, filename }, index }: Props<"code">) {
  const state = useMemo(() => new ListState(), []);
  const file = useMemo(
    () => ({
      key: "code",
      name: filename ?? "",
      lines: linesOfText(text),
      code: { text, language },
      address: index === undefined ? undefined : { block: index, file: filename || undefined },
    }),
    [filename, text, language, index],
  );
  return (
    <FileView
      file={file}
      state={state}
      notes={useNotes(index)}
      eager={file.lines.length <= EAGER_LINES_MAX}
      first
      folded={state.isFolded(file, false)}
    />
  );
}
