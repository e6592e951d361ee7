// What changed between two rounds of a review. Where the rounds do not show that, it says so. No I/O.
import type { Comment } from "../../api/types.ts";
import type { Address } from "../../review/places.ts";
import { between, countsOf, describeMode, hasLines, isSameContent, type ListedFile, type Version } from "../listed.ts";
import { hidesContent, isSamePart, matchParts, type Part, partFinder, type Round } from "./parts.ts";
import { betweenProposals, leavesOutChanges, startOfLater } from "./pasted.ts";

export interface PartChange {
  status: "changed" | "same" | "unknown";
  file: ListedFile;
  /** The earlier part whose new side is this file's old side. */
  was?: Part;
}

const CANNOT_TELL = {
  gone: "Not in this round. Loopback cannot tell whether its change was undone or only left out.",
  arrived: "Not in the last round. Loopback cannot tell whether this change is new or was only left out.",
  hidden: "A pasted diff does not show what is in it, so Loopback cannot tell whether it changed.",
  unrelated:
    "The two rounds show it in ways that do not line up, so Loopback cannot tell what changed. Read it in full below.",
  upload: "It was uploaded again, so Loopback cannot tell whether it changed.",
  leftOut:
    "This diff leaves out a change that the last one had. It is shown as undone, but Loopback cannot tell whether it was only left out.",
};

const joined = (...remarks: (string | false | undefined)[]) => remarks.filter(Boolean).join(" ") || undefined;

const FORMER_NAME = "former ";

/** A rename is two paths, each with a state of its own. */
function byPath(parts: Part[]): Part[] {
  const names = new Set(parts.map(({ name }) => name));
  return parts.flatMap((part) => {
    const { from, scope, old } = part;
    if (from === undefined || scope === undefined) return [part];
    const arrival = { ...part, old: undefined };
    return names.has(from)
      ? [arrival]
      : [{ ...part, key: `${FORMER_NAME}${part.key}`, name: from, old, new: undefined }, arrival];
  });
}

class Comparison {
  readonly #earlier: Round;
  readonly #later: Round;
  /** The earlier round's new lines that have comments, by the key of their part. */
  readonly #commented = new Map<string, number[]>();

  constructor(earlier: Round, later: Round, comments: Comment[]) {
    this.#earlier = earlier;
    this.#later = later;
    const partAt = partFinder(earlier);
    for (const comment of comments) {
      const key = comment.side !== "old" && !comment.round && partAt(comment)?.key;
      const lines = [comment.line, comment.endLine].filter((line) => line !== undefined);
      if (key) this.#commented.set(key, [...(this.#commented.get(key) ?? []), ...lines]);
    }
  }

  /** A comment must name a block of this round, even on lines of the one before. */
  #earlierAddress(was: Part, block: number): Address {
    return { block, file: was.address.file, round: this.#earlier.id };
  }

  #pair(was: Part, now: Part, status: PartChange["status"], shown: Partial<ListedFile>): PartChange {
    const { key, name, address, generated, message } = now;
    const oldAddress = this.#earlierAddress(was, address.block);
    return { status, was, file: { key, name, address, oldAddress, generated, message, ...shown } };
  }

  #unknown(part: Part, remark: string, address: Address): PartChange {
    const { key, name, message } = part;
    return { status: "unknown", file: { key, name, message, address, remark, lines: [] } };
  }

  #pasted(was: Part, now: Part): PartChange {
    const [before = [], after = []] = [was.lines, now.lines];
    const kept = this.#commented.get(was.key) ?? [];
    if (hidesContent(was) || hidesContent(now)) return this.#unknown(now, CANNOT_TELL.hidden, now.address);
    const isText = (part: Part) => Boolean(part.raw || part.message);
    const sameLines = JSON.stringify(before) === JSON.stringify(after);
    const start =
      sameLines || (isText(was) && isText(now))
        ? "base"
        : startOfLater({ ...was, lines: before }, { ...now, lines: after });
    const modeChanges = was.modes?.[1] !== now.modes?.[1];
    const modeOf = ({ modes }: Part, other: Part) => describeMode(modes?.[1] ?? other.modes?.[0] ?? "");
    if (!start) return this.#unknown(now, joined(CANNOT_TELL.unrelated, modeChanges && now.remark) ?? "", now.address);
    if (start === "result") {
      const remark = joined("This diff starts from the last round's result, so it is shown as it is.", now.remark);
      return this.#pair(was, now, "changed", { lines: after, counts: now.counts, modes: now.modes, remark });
    }
    const lines = betweenProposals(before, after, kept);
    const counts = countsOf(lines);
    const headerChanges = was.remark !== now.remark || was.change !== now.change || was.from !== now.from;
    const header = ({ change, from, remark }: Part) =>
      joined(change && `It is ${change}${from ? ` from ${from}` : ""}.`, remark) ?? "Only its lines change.";
    const remark = joined(
      modeChanges
        ? `File mode changed from ${modeOf(was, now)} to ${modeOf(now, was)}.`
        : headerChanges && `The last round said: ${header(was)} This one says: ${header(now)}`,
      leavesOutChanges(before, after) && CANNOT_TELL.leftOut,
    );
    const changed = modeChanges || headerChanges || counts.additions + counts.deletions > 0;
    return this.#pair(was, now, changed ? "changed" : "same", {
      lines,
      counts,
      remark: changed ? remark : "Not changed since the last round.",
    });
  }

  inBoth(was: Part, now: Part): PartChange {
    if (was.lines && now.lines) return this.#pasted(was, now);
    const [before, after] = [was.new, now.new];
    // A block's own text has no hash to hold against a file's.
    const mixesSources = before && after && (before.hash === undefined) !== (after.hash === undefined);
    if (was.lines || now.lines || (mixesSources && !(hasLines(before) && hasLines(after)))) {
      return this.#unknown(now, CANNOT_TELL.unrelated, now.address);
    }
    const shown = between(before, after);
    const recaptioned = was.caption !== now.caption;
    if (recaptioned)
      shown.remark = joined(shown.remark, was.caption ? `Its caption was: ${was.caption}` : "It has a new caption.");
    if (isSameContent(before, after) && !shown.modes && !recaptioned) {
      const baseMoved = was.scope && now.scope && !isSameContent(was.old, now.old);
      const remark = joined("Not changed since the last round.", baseMoved && "What it is compared with has changed.");
      return this.#pair(was, now, "same", { ...shown, change: undefined, remark });
    }
    if (after?.uploadId && !recaptioned)
      return this.#pair(was, now, "unknown", { ...shown, remark: CANNOT_TELL.upload });
    const remark = joined(mixesSources && "One round pasted it and the other read it from the disk.", shown.remark);
    return this.#pair(was, now, "changed", { ...shown, remark });
  }

  onlyEarlier(was: Part): PartChange {
    const block = was.scope === undefined ? undefined : this.#later.scopes.get(was.scope);
    const gone = { ...was, key: `gone ${was.key}`, address: this.#earlierAddress(was, block ?? 0) };
    const changeTo = (version: Version | undefined, remark: string) => {
      const shown = between(was.new, version);
      return { ...shown, remark: joined(remark, shown.remark) };
    };
    if (block === undefined) {
      if (was.scope !== undefined || (was.lines && !was.message))
        return this.#unknown(gone, CANNOT_TELL.gone, gone.address);
      const shown = was.lines ? { lines: betweenProposals(was.lines, [], []) } : changeTo(undefined, "");
      return this.#pair(was, gone, "changed", { ...shown, change: undefined, remark: "No longer in this review." });
    }
    if (!was.old)
      return this.#pair(was, gone, "changed", changeTo(undefined, "It has been deleted, or is now ignored."));
    const restored = { ...gone, address: { block, file: was.name } };
    return this.#pair(was, restored, "changed", changeTo(was.old, "Back to how it is in the base."));
  }

  onlyLater(now: Part): PartChange {
    const isChange = now.scope !== undefined || (now.lines !== undefined && !now.message);
    const isKnown = !isChange || (now.scope !== undefined && this.#earlier.scopes.has(now.scope));
    const shown = now.lines ? now : { ...now, ...between(now.old, now.new), counts: now.from ? undefined : now.counts };
    const remark = joined(!isChange ? "New in this round." : !isKnown && CANNOT_TELL.arrived, shown.remark);
    return {
      status: isKnown ? "changed" : "unknown",
      file: { ...shown, change: isChange ? shown.change : undefined, remark },
    };
  }
}

/** Makes one rename of a path that went and one that came, where a round says that they are one file. */
function withRenames(changes: PartChange[], earlier: Round, later: Round): PartChange[] {
  const earlierNames = new Map(earlier.parts.flatMap(({ from, name, scope }) => (from && scope ? [[from, name]] : [])));
  const origins = new Map(later.parts.flatMap(({ from, name, scope }) => (from && scope ? [[name, from]] : [])));
  const deleted = new Map(
    changes.flatMap((each) => (each.file.change === "deleted" && each.file.old ? [[each.file.name, each]] : [])),
  );
  const absorbed = new Set<PartChange>();
  const renamed = changes.map((change) => {
    const { file } = change;
    const origin = origins.get(file.name) ?? file.name;
    const went = file.change === "added" && (deleted.get(earlierNames.get(origin) ?? origin) ?? deleted.get(origin));
    if (!went || !file.new || absorbed.has(went)) return change;
    absorbed.add(went);
    const shown = between(went.file.old, file.new, went.file.name);
    const oldAddress = went.file.oldAddress && file.address && { ...went.file.oldAddress, block: file.address.block };
    return { ...change, was: went.was, file: { ...file, ...shown, counts: undefined, oldAddress } };
  });
  return renamed.filter((change) => !absorbed.has(change));
}

/** Every part of either round. `comments` are the earlier round's, whose lines are then kept on show. */
export function compareRounds(earlier: Round, later: Round, comments: Comment[] = []): PartChange[] {
  const [before, after] = [byPath(earlier.parts), byPath(later.parts)];
  const comparison = new Comparison(earlier, later, comments);
  const matched = matchParts(before, after);
  const earlierOf = new Map([...matched].map(([was, now]) => [now, was]));
  const changes = [
    ...after.map((now) => {
      const was = earlierOf.get(now);
      return was ? comparison.inBoth(was, now) : comparison.onlyLater(now);
    }),
    ...before.filter((was) => !matched.has(was)).map((was) => comparison.onlyEarlier(was)),
  ];
  // The name that a file had before a rename is no part of its own.
  return withRenames(changes, earlier, later).filter(
    ({ status, file }) => status !== "same" || !file.key.startsWith(FORMER_NAME),
  );
}

/** The parts that show just the same in both rounds. */
export function unchangedKeys(earlier: Round, later: Round): [earlierKey: string, laterKey: string][] {
  return [...matchParts(earlier.parts, later.parts)].flatMap(([was, now]) =>
    isSamePart(was, now) ? [[was.key, now.key]] : [],
  );
}
