// Which typed text a merge or a reply may drop.
import assert from "node:assert/strict";
import { test } from "node:test";
import { mergeDrafts } from "../../inbox/src/state/draft-merge.ts";
import {
  commentsToSend,
  draftFrom,
  EMPTY_DRAFT,
  hasWriting,
  readDraft,
  withoutSent,
} from "../../inbox/src/state/draft-model.ts";

const draft = (fields) => ({ ...EMPTY_DRAFT, ...fields });
const merged = (ours, theirs, base = "") => mergeDrafts(...[ours, theirs, base].map((text) => draft({ text }))).text;

test("a merge keeps a text that is only part of a word or sentence in the other", () => {
  assert.equal(merged("no", "I don't know"), "I don't know\n\nno");
  assert.equal(merged("Do not ship it", "ship it"), "ship it\n\nDo not ship it");
});

test("a merge repeats nothing that it has joined before", () => {
  const both = merged("One\n\nTwo", "Three");
  for (const part of ["One\n\nTwo", "Three\n", "", both]) {
    assert.deepEqual([merged(both, part), merged(part, both)], [both, both]);
  }
});

test("a reply takes from a draft only the words that it carried", () => {
  const left = (text) => withoutSent(draft({ text: "no" }), { outcome: "answered", selected: [], text }).text;
  assert.deepEqual(["I don't know", "no idea", undefined, "no\n", "Hm\n\nno"].map(left), ["no", "no", "no", "", ""]);

  const points = { 1: { text: "no", resolved: false }, 2: { text: "no", resolved: false } };
  const sent = [
    { point: "1", text: "I don't know" },
    { point: "2", text: "no" },
  ];
  assert.deepEqual(withoutSent(draft({ points }), { outcome: "responded", points: sent }).points, { 1: points[1] });
});

test("a comment stays until the same words are sent on the same place", () => {
  const comment = { block: 0, file: "b.rs", side: "new", line: 40, quote: "teh", text: "typo" };
  const left = (change) =>
    withoutSent(draft({ comments: [{ ...comment, id: "c" }] }), {
      outcome: "changes_requested",
      comments: [{ ...comment, ...change }],
    }).comments.length;
  assert.equal(left({}), 0);
  const others = {
    block: 1,
    file: "a.rs",
    side: "old",
    line: 4,
    endLine: 41,
    quote: "adn",
    text: "not a typo",
    suggestion: "",
    round: "r",
    spans: [comment],
  };
  for (const [field, value] of Object.entries(others)) assert.equal(left({ [field]: value }), 1, field);
});

test("a note keeps both wordings only where both sides changed the same paragraphs", () => {
  const cases = [
    // The base, ours, theirs and the result, with a bar between paragraphs.
    ["a", "a", "b", "b"],
    ["a", "a", "", ""],
    ["a", "b", "", "b"],
    ["a", "b", "c", "c|b"],
    ["a|b|c", "A|b|c", "a|b|C", "A|b|C"],
    ["a|b", "A|b", "a|B", "A|B"],
    ["a|b|c", "a|c", "a|b|c|d", "a|c|d"],
    ["a|b", "a|B", "a|x|b", "a|x|B"],
    ["a|b", "a|x|b", "a|B", "a|x|B"],
    ["a|b|c", "a|x|c", "a|y|c", "a|y|x|c"],
    ["a", "a|x", "a|y", "a|y|x"],
    ["a|b|c", "a|x|b|c", "A|B|C", "A|B|C|a|x|b|c"],
  ].map((texts) => texts.map((text) => text.replaceAll("|", "\n\n")));
  for (const [base, ours, theirs, result] of cases) assert.equal(merged(ours, theirs, base), result, ours + theirs);
});

test("comments merge one by one", () => {
  const at = (id, text, rest) => ({ id, block: 0, line: 1, text, ...rest });
  const merge = (base, ours, theirs) =>
    mergeDrafts(...[ours, theirs, base].map((comments) => draft({ comments }))).comments;
  const base = [at("a", "One"), at("b", "Two")];
  assert.deepEqual(merge(base, [...base, at("c", "New")], [at("b", "2")]), [at("b", "2"), at("c", "New")]);
  assert.deepEqual(merge(base, [at("a", "1")], []), [at("a", "1")], "a change outweighs a deletion");
  assert.deepEqual(merge(base, [at("a", "1")], [at("a", "One", { suggestion: "" })]), [
    at("a", "1", { suggestion: "" }),
  ]);
  const rivals = merge(base, [at("a", "One", { suggestion: "x" })], [at("a", "One", { suggestion: "y" })]);
  assert.deepEqual(
    rivals.map(({ suggestion }) => suggestion),
    ["y", "x"],
  );
  assert.notEqual(rivals[0].id, rivals[1].id);
});

test("images, ticks and points merge too, and a tick never closes another device's question", () => {
  const point = (text, resolved = false, images) => ({ text, resolved, ...(images && { images }) });
  const base = draft({ images: ["i", "j"], selected: ["Red"], points: { 1: point("Why?", false, ["p"]) } });
  const ours = draft({
    images: ["j", "k"],
    selected: [],
    points: { 1: point("Why so?", false, ["p"]), 2: point("", true), 3: point("", true) },
  });
  const theirs = draft({
    images: ["i", "l"],
    selected: ["Red", "Blue"],
    points: { 1: point("Why?", false, ["q"]), 2: point("How?") },
  });
  assert.deepEqual(
    mergeDrafts(ours, theirs, base),
    draft({
      images: ["l", "k"],
      selected: ["Blue"],
      points: { 1: point("Why so?", false, ["q"]), 2: point("How?"), 3: point("", true) },
    }),
  );
});

test("a suggestion without words is written, and keeps all its fields until it is sent", () => {
  const comment = {
    block: 0,
    line: 2,
    text: "",
    suggestion: "",
    round: "r",
    spans: [{ block: 0, side: "old", line: 2 }],
  };
  const written = readDraft({
    comments: [
      { ...comment, id: "c" },
      { id: "blank", block: 0, text: " " },
    ],
  });
  assert.ok(hasWriting(written));
  const reply = { outcome: "approved", comments: commentsToSend(written) };
  assert.deepEqual(reply.comments, [{ ...comment, text: "Suggested change." }]);
  assert.deepEqual(commentsToSend(draftFrom(reply)), reply.comments);
  assert.deepEqual(withoutSent(written, reply).comments, []);
});

test("an image stays at its point until it is sent", () => {
  const reply = { outcome: "responded", points: [{ point: "1", text: "Look", images: ["a"] }], images: ["a", "b"] };
  const restored = draftFrom(reply);
  assert.deepEqual([restored.images, restored.points[1].images], [["b"], ["a"]]);
  const more = draft({ points: { 1: { ...restored.points[1], images: ["a", "c"] } } });
  assert.deepEqual(withoutSent(more, reply).points, { 1: { text: "", resolved: false, images: ["c"] } });
});
