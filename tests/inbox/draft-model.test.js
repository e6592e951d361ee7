// Which typed text a merge or a reply may drop.
import assert from "node:assert/strict";
import { test } from "node:test";
import { EMPTY_DRAFT, mergeDrafts, withoutSent } from "../../inbox/src/state/draft-model.ts";

const draft = (fields) => ({ ...EMPTY_DRAFT, ...fields });
const merged = (ours, theirs) => mergeDrafts(draft({ text: ours }), draft({ text: theirs })).text;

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
  const others = { block: 1, file: "a.rs", side: "old", line: 4, endLine: 41, quote: "adn", text: "not a typo" };
  for (const [field, value] of Object.entries(others)) assert.equal(left({ [field]: value }), 1, field);
});
