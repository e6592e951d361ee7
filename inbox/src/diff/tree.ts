// A list of paths as the rows of a tree. No I/O.
import { foldForSearch } from "../lib/text.ts";
import type { ListedFile } from "./listed.ts";

export interface TreeRow {
  label: string;
  depth: number;
  /** A folder's path, or a file's key. */
  id: string;
  /** The file, or all that are in the folder. */
  files: ListedFile[];
  isFolder: boolean;
}

const asSearched = (text: string) => foldForSearch(text).replaceAll("\\", "/");
const searched = new WeakMap<ListedFile, string>();

/** The files whose path, now or before a rename, has every word of the filter. */
export function matching(files: ListedFile[], filter: string): ListedFile[] {
  const words = asSearched(filter)
    .split(/[\s*]+/)
    .map((word) => word.replace(/^\.\//, ""))
    .filter(Boolean);
  if (words.length === 0) return files;
  return files.filter((file) => {
    const paths = searched.get(file) ?? asSearched(`${file.name} ${file.from ?? ""}`);
    searched.set(file, paths);
    return words.every((word) => paths.includes(word));
  });
}

/** The folder that a file is in, just below the one whose path is `start` characters long. */
function folderBelow({ name, message }: ListedFile, start: number): string | undefined {
  const slash = message ? -1 : name.indexOf("/", start + 1);
  return slash < 0 ? undefined : name.slice(0, slash + 1);
}

function deepestShared(files: ListedFile[], folder: string): string {
  const below = files[0] && folderBelow(files[0], folder.length);
  return below && files.every(({ name }) => name.startsWith(below)) ? deepestShared(files, below) : folder;
}

/** In the order of the files. A folder that holds only a folder shares its row. */
export function treeRows(all: ListedFile[], closed: ReadonlySet<string>): TreeRow[] {
  const rows: TreeRow[] = [];
  function add(within: ListedFile[], start: number, depth: number): void {
    for (const [place, files] of Map.groupBy(within, (file) => folderBelow(file, start) ?? file)) {
      if (typeof place !== "string") {
        rows.push({ label: place.name.slice(start), depth, id: place.key, files, isFolder: false });
        continue;
      }
      const path = deepestShared(files, place);
      rows.push({ label: path.slice(start, -1), depth, id: path, files, isFolder: true });
      if (!closed.has(path)) add(files, path.length, depth + 1);
    }
  }
  add(all, 0, 0);
  return rows;
}
