// Comparing two versions of a file, and what is shown of the result.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare } from "../../inbox/src/diff/compare.ts";
import { excerpt, shownLines } from "../../inbox/src/diff/excerpt.ts";
import { partnersOf } from "../../inbox/src/diff/layout.ts";
import { pairLines, splitLines } from "../../inbox/src/diff/pairing.ts";
import { parseDiff } from "../../inbox/src/diff/parse.ts";
import { anchorBetween } from "../../inbox/src/diff/range.ts";
import { linesOfCompared, sideText, withoutWhitespaceChanges } from "../../inbox/src/diff/sides.ts";
import { matching, treeRows } from "../../inbox/src/diff/tree.ts";
import { placeOf, takesSuggestion } from "../../inbox/src/review/places.ts";
import { seeded } from "../support/random.js";
import { diffOf, signed } from "./space.js";

const linesOf = (old, now, ignoreWhitespace = false) =>
  linesOfCompared(compare({ old: Buffer.from(old), new: Buffer.from(now), ignoreWhitespace }));

test("the lines shown rebuild both versions, whatever their endings", () => {
  const below = seeded(14);
  const pieces = ["a\n", "b\n", "}\n", "\n", "a\r\n", "  a\n", "\r\n", "é\n", "\ufeff", "a\r", "c"];
  const some = (most) => Array.from({ length: below(most) }, () => pieces[below(pieces.length)]);
  for (let run = 0; run < 2000; run++) {
    const old = some(20);
    const now = old.flatMap((piece) => (below(4) ? piece : some(4)));
    const [before, after] = [old.join(""), now.join("")];
    const lines = linesOf(before, after);
    // An unchanged last line needs no remark on its ending.
    const rebuilt = (side) => {
      const text = sideText(lines, side).lines.join("");
      return lines.at(-1)?.kind === "context" && lines.at(-1).crlf === undefined ? text.slice(0, -1) : text;
    };
    assert.deepEqual([rebuilt("old"), rebuilt("new")], [before, after], `run ${run}`);
    assert.equal(signed(lines).length > 0, before !== after, `run ${run}`);
  }
});

for (const [what, old, now] of [
  ["a line ending", "a\n", "a\r\n"],
  ["the final newline", "a\n", "a"],
  ["a byte order mark", "a\n", "\ufeffa\n"],
  ["a byte that is not UTF-8", Buffer.from([0xe9, 10]), Buffer.from([0xe8, 10])],
  ["a byte to its own escape", Buffer.from([0xe9, 10]), "\\xE9\n"],
  ["two words to one", "rm -rf / tmp\n", "rm -rf /tmp\n"],
]) {
  test(`a change of ${what} shows, even with whitespace hidden`, () => {
    for (const hidden of [false, true]) assert.equal(signed(linesOf(old, now, hidden)).length, 2);
  });
}

test("hiding whitespace leaves what else changed, in a file and in a pasted diff", () => {
  const pasted = parseDiff("@@ -1,2 +1,4 @@\n-go()\n-stop()\n+if (x) {\n+\tgo()\n+\tstop()  \n+}\n")[0].lines;
  const whole = linesOf("go()\nstop()\n", "if (x) {\n\tgo()\n\tstop()  \n}\n", true);
  for (const lines of [withoutWhitespaceChanges(pasted), whole]) {
    assert.deepEqual(signed(lines), ["1+if (x) {", "4+}"]);
    assert.deepEqual(
      lines.flatMap(({ oldText }) => oldText ?? []),
      ["go()", "stop()"],
    );
  }
  const ending = parseDiff("@@ -1,2 +1,2 @@\n- a\n-b\n+a\n+b\n\\ No newline at end of file\n")[0].lines;
  assert.deepEqual(signed(withoutWhitespaceChanges(ending)), ["2-b", "2+b"]);
});

test("an added function is shown whole, not from its second line", () => {
  const lines = linesOf("x\n\n@test\nb\n", "x\n\n@test\na\n\n@test\nb\n");
  assert.deepEqual(signed(lines), ["3+@test", "4+a", "5+"]);
});

test("with too many edits, the middle counts as replaced", () => {
  const middle = Array.from({ length: 50 }, (_, n) => `${n}\n`);
  const text = (lines) => splitLines(`top\n${lines.join("")}end\n`);
  const pairing = pairLines(text(middle), text(middle.toReversed()), { editsMax: 10 });
  assert.deepEqual([...pairing], [0, ...middle.map(() => -1), 51]);
});

test("unchanged lines are left out until they are asked for", () => {
  const base = Array.from({ length: 60 }, (_, n) => (n === 4 ? "fn main() {\n" : `  step ${n + 1}\n`));
  const lines = linesOf(base.join(""), base.with(29, "  changed\n").join(""));
  const gaps = (revealed) => excerpt(lines, shownLines(lines, revealed)).filter(({ kind }) => kind === "gap");
  assert.deepEqual(
    gaps([]).map(({ stretch, heading }) => [stretch, heading]),
    [
      [[0, 26], "fn main() {"],
      [[34, 61], undefined],
    ],
  );
  assert.deepEqual(
    gaps([
      [1, 26],
      [34, 54],
    ]).map(({ stretch }) => stretch),
    [[54, 61]],
  );
  assert.deepEqual(gaps([[0, Infinity]]), []);
});

test("a range gives all that lies in it, each side apart", () => {
  const lines = parseDiff(diffOf("a.js"))[0].lines.map((line, index) => ({ ...line, index }));
  const model = { lines, partners: partnersOf(lines), plain: false };
  const at = (side, number) => ({ side, line: lines.find((line) => line[side] === number) });
  const range = (from, to, split) => anchorBetween({ address: { block: 0, file: "a.js" } }, model, from, to, split);

  const overRemoved = range(at("new", 1), at("old", 2), false);
  assert.deepEqual(
    overRemoved.spans.map(({ side, line, quote }) => [side, line, quote]),
    [
      ["new", 1, "export function take(items) {"],
      ["old", 2, "  const limit = 10;"],
    ],
  );
  assert.equal(placeOf(range(at("new", 3), at("new", 1), false)), "a.js, lines 1–3 and old line 2");
  assert.equal(placeOf(range(at("new", 1), at("new", 3), true)), "a.js, lines 1–3");
  assert.equal(placeOf(range(at("old", 1), at("old", 4), true)), "a.js, old lines 1–4");
  assert.equal(placeOf(range(at("old", 2), at("new", 2), true)), "a.js, old line 2 and line 2");
  assert.deepEqual([overRemoved, range(at("old", 2), at("old", 2), false)].map(takesSuggestion), [true, false]);
});

const FILES = ["README.md", "docs/guide/Café.md", "src/a.js", "src/lib/b.js"].map((name) => ({ name, key: name }));

test("the tree joins lone folders, and a closed one hides its files", () => {
  const drawn = (closed) => treeRows(FILES, new Set(closed)).map(({ depth, label }) => `${depth} ${label}`);
  assert.deepEqual(drawn([]), ["0 README.md", "0 docs/guide", "1 Café.md", "0 src", "1 a.js", "1 lib", "2 b.js"]);
  assert.deepEqual(drawn(["src/"]).slice(3), ["0 src"]);
});

test("the filter takes a path however it is typed", () => {
  const found = (filter) => matching(FILES, filter).map(({ name }) => name);
  for (const filter of ["cafe", " CAFÉ ", "cafe\u0301", "./docs/", "docs\\guide", "docs/*.md", "md\u00a0guide"]) {
    assert.deepEqual(found(filter), ["docs/guide/Café.md"], filter);
  }
  assert.equal(found(" ").length, FILES.length);
});
