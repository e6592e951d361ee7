// What a round of a review is made of, and which part of another round each is. No I/O.
import type { Block, ManifestFile } from "../../api/types.ts";
import type { Address } from "../../review/places.ts";
import { isSameContent, type ListedFile, listManifest, listPasted, type Version } from "../listed.ts";
import { parseDiff } from "../parse.ts";

/** A file, a text or an image. One that is not a change has only a `new` side. */
export interface Part extends ListedFile {
  address: Address;
  /** It has no name of its own, so it is known by what it says. */
  nameless?: boolean;
  /** Set for a changed file from a disk. Changes with the same scope have the same base and cover the same paths. */
  scope?: string;
  caption?: string;
}

export interface Round {
  id: string;
  parts: Part[];
  /** The block that has each scope. It may have no files. */
  scopes: Map<string, number>;
}

function ownPart(block: number, name: string, version: Version, file?: string): Part {
  return { key: `${block}:${name}`, name, new: version, address: { block, file }, nameless: file === undefined };
}

const scopeOf = ({ snapshot, paths = [] }: Extract<Block, { type: "changes" }>) =>
  JSON.stringify([snapshot?.baseCommit, paths.toSorted()]);

function partsOf(content: Block, block: number, askId: string, files: ManifestFile[]): Part[] {
  const addressed = (file: ListedFile) => ({ ...file, address: file.address ?? { block } });
  switch (content.type) {
    case "markdown":
      return [ownPart(block, "Text", { kind: "text", text: content.text })];
    case "code":
      return [
        ownPart(block, content.filename || "Code", { kind: "text", text: content.code }, content.filename || undefined),
      ];
    case "image":
      return [{ ...ownPart(block, "Image", { kind: "image", uploadId: content.uploadId }), caption: content.caption }];
    case "diff":
      return listPasted(parseDiff(content.diff, content.filename), block).map((file) => ({
        ...addressed(file),
        name: file.name || "Diff",
        nameless: file.address?.file === undefined,
      }));
    case "changes":
      return listManifest(files, askId, block).map((file) => ({ ...addressed(file), scope: scopeOf(content) }));
    case "file":
      return files.flatMap(({ path, new: version }, nth) => {
        const name = nth === 0 ? content.path : path;
        const caption = nth === 0 ? content.caption : undefined;
        return version ? [{ ...ownPart(block, name, { ...version, askId }, name), caption }] : [];
      });
    default:
      return [ownPart(block, "Unknown", { kind: "text", text: JSON.stringify(content, null, 2) })];
  }
}

/** `manifests` holds the files of each block that came from a disk, by its index. */
export function roundOf(id: string, blocks: Block[], manifests: (ManifestFile[] | undefined)[] = []): Round {
  return {
    id,
    parts: blocks.flatMap((content, block) => partsOf(content, block, id, manifests[block] ?? [])),
    scopes: new Map(
      blocks.flatMap((content, block) => (content.type === "changes" ? [[scopeOf(content), block]] : [])),
    ),
  };
}

const isSameVersion = (one: Version | undefined, other: Version | undefined) =>
  isSameContent(one, other) && one?.mode === other?.mode;

/** Whether two parts show just the same, so that to have read one is to have read the other. */
export function isSamePart(one: Part, other: Part): boolean {
  const facts = ({ name, from, change, modes, remark, lines }: Part) =>
    JSON.stringify([name, from, change, modes, remark, lines]);
  if (one.lines || other.lines) return !hidesContent(one) && facts(one) === facts(other);
  return (
    one.name === other.name &&
    one.from === other.from &&
    isSameVersion(one.old, other.old) &&
    isSameVersion(one.new, other.new)
  );
}

/** A pasted diff names a binary file or a submodule, say, and not what is in it. */
export const hidesContent = ({ lines, change, modes, remark = "" }: Part): boolean =>
  remark.includes("Binary file") || (lines?.length === 0 && change === undefined && modes === undefined);

const wordsOf = (part: Part) =>
  new Set((part.new?.text ?? part.new?.uploadId ?? part.lines?.map(({ text }) => text).join("\n"))?.match(/\S+/g));

/** From 0 to 1, and above that if they are the same. */
function likeness(one: Part, other: Part, words: Map<Part, Set<string>>): number {
  if (isSamePart(one, other)) return 2;
  const [ours = new Set(), theirs = new Set()] = [words.get(one), words.get(other)];
  return [...ours].filter((word) => theirs.has(word)).length / Math.max(ours.size, theirs.size, 1);
}

const LIKENESS_MIN = 0.3;
const COMPARED_PAIRS_MAX = 2_500;

/** Among parts of one name, the most alike go together. What is left does if it is one on each side. */
function matchAlike(before: Part[], after: Part[]): [Part, Part][] {
  const [left, right] = [new Set(before), new Set(after)];
  const matched: [Part, Part][] = [];
  if (before.length * after.length > COMPARED_PAIRS_MAX)
    return before.flatMap((was, at) => (after[at] ? [[was, after[at]]] : []));
  if (before.length > 1 || after.length > 1) {
    const words = new Map([...before, ...after].map((part) => [part, wordsOf(part)]));
    const scored = before.flatMap((was) => after.map((now) => ({ was, now, score: likeness(was, now, words) })));
    for (const { was, now, score } of scored.sort((a, b) => b.score - a.score)) {
      if (score < LIKENESS_MIN || !left.has(was) || !right.has(now)) continue;
      left.delete(was);
      right.delete(now);
      matched.push([was, now]);
    }
  }
  const [[was], [now]] = [left, right];
  return was && now && left.size === 1 && right.size === 1 ? [...matched, [was, now]] : matched;
}

/** For each earlier part, the later one of the same name. */
export function matchParts(earlier: Part[], later: Part[]): Map<Part, Part> {
  const identity = ({ name, nameless, message }: Part) => (message ? "message" : `${nameless ? "?" : "/"}${name}`);
  const after = Map.groupBy(later, identity);
  return new Map(
    [...Map.groupBy(earlier, identity)].flatMap(([name, before]) => matchAlike(before, after.get(name) ?? [])),
  );
}

/** The same, and a file that was renamed meanwhile is found by the name it has in the base. */
export function successors(earlier: Round, later: Round): Map<Part, Part> {
  const found = matchParts(earlier.parts, later.parts);
  const named = later.parts.filter(({ nameless }) => !nameless);
  const byOrigin = new Map(named.map((part) => [part.from ?? part.name, part]));
  for (const was of earlier.parts) {
    const renamed = !found.has(was) && !was.nameless && byOrigin.get(was.from ?? was.name);
    if (renamed) found.set(was, renamed);
  }
  return found;
}

/** The part that a place is in. A diff may name a file twice, and then it is the one with that line. */
export function partFinder({ parts }: Round) {
  const byAddress = Map.groupBy(parts, ({ address }) => `${address.block} ${address.file ?? ""}`);
  return ({ block, file = "", side = "new", line }: Address & { line?: number }): Part | undefined => {
    const named = byAddress.get(`${block} ${file}`);
    return named?.find(({ lines }) => lines?.some((each) => each[side] === line)) ?? named?.[0];
  };
}
