// What changed between the rounds of a review, and where a comment is in the next.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { createTwoFilesPatch } from "diff";
import { compare } from "../../inbox/src/diff/compare.ts";
import { compareRounds, unchangedKeys } from "../../inbox/src/diff/rounds/changes.ts";
import { carryOver, Follower } from "../../inbox/src/diff/rounds/follow.ts";
import { roundOf } from "../../inbox/src/diff/rounds/parts.ts";
import { linesOfCompared } from "../../inbox/src/diff/sides.ts";
import { manifestOf } from "../support/manifests.js";
import { seeded } from "../support/random.js";
import { numberedText, signed } from "./space.js";

const blobs = new Map();
const bytesOf = (version) => blobs.get(version?.hash) ?? Buffer.from(version?.text ?? "");
const compared = (old, now) => compare({ old: bytesOf(old), new: bytesOf(now), ignoreWhitespace: false });

function disk(files, { baseCommit = "base", ...fields } = {}) {
  const manifest = manifestOf(files);
  for (const [hash, bytes] of manifest.blobs) blobs.set(hash, bytes);
  return { type: "changes", ...fields, snapshot: { baseCommit }, files: JSON.parse(manifest.json).files };
}
const patch = (old, now, name = "f.txt") =>
  createTwoFilesPatch(`a/${name}`, `b/${name}`, old, now).replace(/^=+\n/, "");
const pasted = (...diffs) => ({ type: "diff", diff: diffs.join("") });
const text = (words) => ({ type: "markdown", text: words });
const round = (id, blocks) =>
  roundOf(
    id,
    blocks,
    blocks.map(({ files }) => files),
  );

const changesOf = (first, second) => compareRounds(round("r1", first), round("r2", second));
const shownBy = (file) => signed(file.lines ?? linesOfCompared(compared(file.old, file.new)));
const since = (first, second) =>
  changesOf(first, second).map(({ status, file }) => [file.name, status, ...shownBy(file)]);
const follower = (first, second) =>
  new Follower(round("r1", first), round("r2", second), async (...sides) => compared(...sides));

const BASE = numberedText();
const edited = (edits) => numberedText((lines) => Object.assign(lines, edits));
const TEN = edited({ 9: "ten" });

describe("files from a disk", () => {
  test("applied to the last round's files, what is shown gives this round's", () => {
    const below = seeded(7);
    const paths = ["a", "b", "c", "d", "e"];
    const tree = () => new Map(paths.flatMap((path) => (below(3) ? [[path, `${below(3)}\n`]] : [])));
    function changes(base, now) {
      const files = paths
        .filter((path) => base.get(path) !== now.get(path))
        .map((path) => ({ path, old: base.get(path), new: now.get(path) }));
      const [went, came] = [files.find((file) => !file.new), files.find((file) => !file.old)];
      if (!went || !came || below(3) === 0) return disk(files);
      Object.assign(came, { oldPath: went.path, old: went.old });
      return disk(files.filter((file) => file !== went));
    }
    for (let run = 0; run < 2000; run++) {
      const [base, first, second] = [tree(), tree(), tree()];
      const result = new Map(first);
      for (const { status, file } of changesOf([changes(base, first)], [changes(base, second)])) {
        assert.notEqual(status, "unknown", `run ${run}`);
        assert.equal(file.old && String(bytesOf(file.old)), first.get(file.from ?? file.name), `run ${run}`);
        if (status === "same") continue;
        result.delete(file.from ?? file.name);
        if (file.new) result.set(file.name, String(bytesOf(file.new)));
      }
      assert.deepEqual(result, second, `run ${run}`);
    }
  });

  test("a changed binary or mode is a change", () => {
    const files = (byte, mode) => [
      { path: "data.bin", new: { bytes: Buffer.from([0, byte]), kind: "binary" } },
      { path: "run.sh", old: BASE, new: { bytes: TEN, mode } },
    ];
    const [binary, script] = changesOf([disk(files(1, "100644"))], [disk(files(2, "100755"))]);
    assert.deepEqual([binary.status, script.status, script.file.modes], ["changed", "changed", ["100644", "100755"]]);
  });

  test("with another base or other paths, a missing file is not called reverted", () => {
    const first = disk(["a", "b"].map((path) => ({ path, old: BASE, new: TEN })));
    const fix = [{ path: "a", old: TEN, new: edited({ 9: "TEN" }) }];
    for (const scope of [{ baseCommit: "later" }, { paths: ["a"] }]) {
      assert.deepEqual(since([first], [disk(fix, scope)]), [
        ["a", "changed", "10-ten", "10+TEN"],
        ["b", "unknown"],
      ]);
    }
  });

  test("a file has been seen only if both its sides are the same", () => {
    const same = { path: "same", old: BASE, new: TEN };
    const first = disk([same, ...["base", "mode", "text"].map((path) => ({ ...same, path }))]);
    const second = disk([
      same,
      { path: "base", old: "", new: TEN },
      { path: "mode", old: BASE, new: { bytes: TEN, mode: "100755" } },
      { path: "text", old: BASE, new: "" },
    ]);
    assert.deepEqual(unchangedKeys(round("r1", [first]), round("r2", [text("Hi"), second])), [["0:same", "1:same"]]);
  });
});

describe("pasted diffs and texts", () => {
  const first = pasted(patch(BASE, edited({ 9: "ten", 29: "thirty" })));

  test("diffs on one base are compared by what they propose, not by the context they show", () => {
    const second = pasted(patch(BASE, edited({ 9: "TEN", 29: "thirty", 49: "fifty" })));
    assert.deepEqual(since([first], [second]), [["f.txt", "changed", "10-ten", "10+TEN", "50-line 50", "50+fifty"]]);
    assert.deepEqual(since([first], [first]), [["f.txt", "same"]]);
  });

  test("a change that is left out is not surely undone", () => {
    const [{ file }] = changesOf([first], [pasted(patch(BASE, TEN))]);
    assert.deepEqual(shownBy(file), ["30-thirty", "30+line 30"]);
    assert.match(file.remark, /cannot tell whether it was only left out/);
  });

  test("a diff of only the fix reverts nothing", () => {
    const result = { 9: "ten", 29: "thirty" };
    const fix = (edits) => pasted(patch(edited(result), edited({ ...result, ...edits })));
    const both = pasted(first.diff, patch(BASE, TEN, "other.txt"));
    assert.deepEqual(since([both], [fix({ 9: "TEN" })]), [
      ["f.txt", "changed", "10-ten", "10+TEN"],
      ["other.txt", "unknown"],
    ]);
    assert.deepEqual(since([first], [fix({ 49: "fifty" })]), [["f.txt", "unknown"]]);
  });

  test("a binary, a mode, a line ending and a final newline are never 'the same'", () => {
    const git = "diff --git a/f.txt b/f.txt\n";
    const binary = (id) => pasted(`${git}index 1111111..${id} 100644\nBinary files a/f.txt and b/f.txt differ\n`);
    assert.deepEqual(since([binary("2222222")], [binary("3333333")]), [["f.txt", "unknown"]]);
    const plain = pasted(git, patch(BASE, TEN));
    const [{ status, file }] = changesOf(
      [plain],
      [pasted(git, "old mode 100644\nnew mode 100755\n", patch(BASE, TEN))],
    );
    assert.equal(status, "changed");
    assert.match(file.remark, /from 100644 .* to 100755/);
    assert.deepEqual(since([plain], [pasted(patch(BASE, edited({ 9: "ten\r" })))]), [
      ["f.txt", "changed", "10-ten", "10+ten"],
    ]);
    const ending = (last) => [pasted(patch("one\ntwo\n", `one\n${last}`))];
    assert.deepEqual(since(ending("2\n"), ending("2")), [["f.txt", "changed", "2-2", "2+2"]]);
  });

  test("a block put before the plan is new, and the plan keeps its own changes", () => {
    const plan = "# Plan\n\n1. Copy the table\n2. Drop the index\n";
    const note = text("I changed one step.\n");
    assert.deepEqual(since([text(plan)], [note, text(plan.replace("Drop", "Keep"))]), [
      ["Text", "changed", "1+I changed one step."],
      ["Text", "changed", "4-2. Drop the index", "4+2. Keep the index"],
    ]);
    assert.deepEqual(since([text(plan)], [note, text(plan)])[1], ["Text", "same"]);
  });

  test("an image with another caption has changed, and another upload may have", () => {
    const image = (uploadId, caption) => [{ type: "image", uploadId, caption }];
    const later = [image("u1", "Old"), image("u1", "New"), image("u2", "Old")];
    assert.deepEqual(
      later.map((blocks) => changesOf(image("u1", "Old"), blocks)[0].status),
      ["same", "changed", "unknown"],
    );
  });

  test("a pasted diff is not held against a file from the disk", () => {
    assert.deepEqual(since([first], [disk([{ path: "f.txt", old: BASE, new: TEN }])]), [["f.txt", "unknown"]]);
  });
});

const fn = (name) => `function ${name}() {\n  work("${name}");\n}\n\n`;
const source = (...names) => names.map(fn).join("");

for (const [kind, change] of [
  ["a disk", (old, now) => disk([{ path: "f.txt", old, new: now }])],
  ["a pasted diff", (old, now) => pasted(patch(old, now))],
]) {
  describe(`a comment on ${kind}`, () => {
    const lineAfter = async (place, first, second) =>
      (await follower([first], [second]).follow({ block: 0, file: "f.txt", side: "new", ...place, text: "Hm" }))?.line;

    test("follows its lines down, and is outdated when one of them changes", async () => {
      const first = change(BASE, edited({ 9: "ten", 10: "eleven" }));
      const second = change(BASE, edited({ 9: "header\nten" }));
      assert.equal(await lineAfter({ line: 10 }, first, second), 11);
      assert.equal(await lineAfter({ line: 11 }, first, second), undefined);
      assert.equal(await lineAfter({ line: 10, endLine: 11 }, first, second), undefined);
    });

    test("on a removed brace stays while that is removed, and lands on no other", async () => {
      const base = source("a", "b", "c", "d");
      const brace = { side: "old", line: 7 };
      const first = change(base, source("a", "c", "d"));
      assert.equal(await lineAfter(brace, first, change(base, `${source("a", "c", "d")}more\n`)), 7);
      assert.equal(await lineAfter(brace, first, change(base, source("a", "b", "d"))), undefined);
      assert.equal(await lineAfter(brace, first, change(source("a", "c", "d"), source("a", "d"))), undefined);
    });

    test("on an added brace follows its own function only", async () => {
      const base = source("a", "z");
      const first = change(base, source("a", "b", "z"));
      assert.equal(await lineAfter({ line: 7 }, first, change(base, source("a", "n", "b", "z"))), 11);
      assert.equal(await lineAfter({ line: 7 }, first, change(base, source("a", "n", "z"))), undefined);
    });
  });
}

test("a comment follows its file to another name and block", async () => {
  const moved = [text("Renamed."), disk([{ path: "g.txt", oldPath: "f.txt", old: BASE, new: TEN }])];
  const comment = { block: 0, file: "f.txt", side: "new", line: 10, text: "Hm" };
  const { block, file, line } = await follower([disk([{ path: "f.txt", old: BASE, new: TEN }])], moved).follow(comment);
  assert.deepEqual([block, file, line], [1, "g.txt", 10]);
});

test("an unsent suggestion moves with its line, or becomes words that name the earlier round", async () => {
  const first = [pasted(patch(BASE, edited({ 9: "ten", 10: "eleven" })))];
  const second = [text("Now with a header."), pasted(patch(BASE, edited({ 9: "header\nten" })))];
  const on = (line, quote) => ({ block: 0, file: "f.txt", side: "new", line, quote, text: "Hm", suggestion: "x" });
  const moved = await carryOver([on(10, "ten"), on(11, "eleven")], follower(first, second), "r1");
  assert.deepEqual(JSON.parse(JSON.stringify(moved)), [
    { ...on(11, "ten"), block: 1 },
    { block: 1, file: "f.txt", side: "new", quote: "eleven", round: "r1", text: "Hm\n\nSuggested:\nx" },
  ]);
});
