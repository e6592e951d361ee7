// Entries that have no hunks: what `diff -r` says of a file in one line, and a submodule's commits.
import type { DiffFile, Line } from "../parse.ts";
import { fileOf } from "./lines.ts";
import { namesOf, pairOf } from "./names.ts";
import type { Read, Source } from "./source.ts";
import { nextStart, SUBMODULE } from "./starts.ts";

const ONLY_IN = /^Only in (.+?): (.+)/s;
const OF_TWO = /^(?:Binary files|Files|Symbolic links) (.+) (?:differ|are identical)$|^Common subdirectories: (.+)/s;
const OF_ONE = /^\* Unmerged path (.+)|^File (.+?) is a /s;

export function readNotice(source: Source, at: number): Read<DiffFile> {
  const line = source.text(at);
  if (line.startsWith("Property changes on: ")) return source.asWritten(at, nextStart(source, at + 1));
  const file: DiffFile = { ...fileOf(source.filename, []), remark: line };
  const [, folder, name] = ONLY_IN.exec(line) ?? [];
  const pair = pairOf(OF_TWO.exec(line)?.slice(1).join("") ?? "", " and ");
  if (folder) {
    file.name = `${folder.replace(/\/$/, "")}/${name}`;
    source.loneFiles.push(file);
  } else if (pair) {
    Object.assign(file, namesOf(pair, true));
    if (line.startsWith("Binary ")) file.change = "binary";
  } else file.name = OF_ONE.exec(line)?.slice(1).join("") ?? file.name;
  return { value: file, end: at + 1 };
}

/** Names each file that only one side has as the other files are named, and says which side that is. */
export function placeLoneFiles({ folders, loneFiles }: Source): void {
  const sides = [
    { folder: folders.old ?? "", change: "deleted" as const },
    { folder: folders.new ?? "", change: "added" as const },
  ].sort((one, other) => other.folder.length - one.folder.length);
  for (const file of loneFiles) {
    const side = sides.find(({ folder }) => folder && file.name.startsWith(folder));
    if (side) Object.assign(file, { name: file.name.slice(side.folder.length), change: side.change });
  }
}

export function readSubmodule(source: Source, at: number): Read<DiffFile> {
  const [line, name = "", state = ""] = SUBMODULE.exec(source.text(at)) ?? [""];
  const lines: Line[] = [];
  let end = at + 1;
  while (/^ {2}[<>] /.test(source.text(end))) lines.push({ kind: "remark", text: source.text(end++).trim() });
  const change = state.includes("(new submodule)") ? "added" : state.includes("deleted") ? "deleted" : undefined;
  return { value: { ...fileOf(name, lines), change, remark: line.replace(/:$/, "") }, end };
}
