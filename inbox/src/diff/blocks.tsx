import { ChevronsDownUp, ChevronsUpDown } from "lucide-preact";
import { useCallback, useMemo, useRef, useState } from "preact/hooks";
import type { Block } from "../api/types.ts";
import { count } from "../lib/text.ts";
import { type Note, Notes, useNotes } from "../review/comments.tsx";
import { diffLayout, narrow } from "../state/prefs.ts";
import { IconButton, Segments } from "../ui/controls.tsx";
import { Notice } from "../ui/notice.tsx";
import "../styles/diff.css";
import { FileView, Stats } from "./file.tsx";
import { type DiffFile, fileOf, linesOfText, parseDiff } from "./parse.ts";

const EAGER_LINES_MAX = 300;
const LISTED_FROM_FILES = 4;

interface Props<Type extends Block["type"]> {
  block: Extract<Block, { type: Type }>;
  index?: number;
}

function useFolding() {
  const [folded, setFolded] = useState<ReadonlySet<DiffFile>>(new Set());
  const toggle = useCallback((file: DiffFile) => {
    setFolded((before) => {
      const after = new Set(before);
      return after.delete(file) ? after : after.add(file);
    });
  }, []);
  return { folded, setFolded, toggle };
}

interface FilesProps {
  files: DiffFile[];
  block?: number;
  notesOn(file: DiffFile): Note[] | undefined;
}

export function Files({ files, block, notesOn }: FilesProps) {
  const { folded, setFolded, toggle } = useFolding();
  const list = useRef<HTMLDivElement>(null);
  const sum = (of: (file: DiffFile) => number) => files.reduce((total, file) => total + of(file), 0);
  const eager = sum(({ lines }) => lines.length) <= EAGER_LINES_MAX;
  const allFolded = folded.size === files.length;
  const options = useMemo(
    () =>
      files.map(({ name }, at) => (
        <option key={at} value={at}>
          {name || "Diff"}
        </option>
      )),
    [files],
  );
  return (
    <>
      <div class="diff-bar">
        <strong>{count(files.length, "file")}</strong>
        <Stats additions={sum((file) => file.additions)} deletions={sum((file) => file.deletions)} />
        <span class="spacer" />
        {files.length >= LISTED_FROM_FILES && (
          <select
            aria-label="Jump to file"
            onChange={({ currentTarget }) => {
              list.current?.children[Number(currentTarget.value)]?.scrollIntoView();
              currentTarget.value = "";
            }}
          >
            <option value="" hidden>
              Jump to file
            </option>
            {options}
          </select>
        )}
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
            onClick={() => setFolded(new Set(allFolded ? [] : files))}
          />
        )}
      </div>
      <div ref={list} class="files">
        {files.map((file, at) => (
          <FileView
            key={at}
            file={file}
            block={block}
            notes={notesOn(file)}
            split={diffLayout.value === "split" && !narrow.value}
            eager={eager}
            folded={folded.has(file)}
            onFold={toggle}
          />
        ))}
      </div>
    </>
  );
}

export function DiffBlock({ block: { diff, filename }, index }: Props<"diff">) {
  const files = useMemo(() => parseDiff(diff, filename), [diff, filename]);
  // A diff may name a file twice. A comment goes to the one that has its line.
  const homeOf = ({ file = "", side = "new", line }: Note) => {
    const named = files.filter(({ name }) => name === file);
    return named.find(({ lines }) => lines.some((each) => each[side] === line)) ?? named[0];
  };
  const byFile = Map.groupBy(useNotes(index), homeOf);
  return (
    <>
      <Notes notes={byFile.get(undefined) ?? []} />
      {files.length ? (
        <Files files={files} block={index} notesOn={(file) => byFile.get(file)} />
      ) : (
        <Notice>This diff is empty.</Notice>
      )}
    </>
  );
}

export function CodeBlock({ block: { code: text, language, filename = "" }, index }: Props<"code">) {
  const file = useMemo(() => fileOf(filename, linesOfText(text)), [filename, text]);
  const { folded, toggle } = useFolding();
  return (
    <FileView
      file={file}
      block={index}
      notes={useNotes(index)}
      code={{ text, language }}
      eager={file.lines.length <= EAGER_LINES_MAX}
      folded={folded.has(file)}
      onFold={toggle}
    />
  );
}
