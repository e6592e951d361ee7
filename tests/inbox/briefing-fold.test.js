// The cases that the server's fold must also pass, in crates/domain/tests/domain/fold_cases.rs.
import assert from "node:assert/strict";
import { test } from "node:test";
import CASES from "../../crates/domain/tests/fixtures/briefing-folds.json" with { type: "json" };
import { foldBriefing, stateOf, ticksToOpen } from "../../inbox/src/briefing/fold.ts";

const points = (ids = []) => ids.map((id) => ({ id, title: "Topic" }));
const entry = ({ person, takenBackAt, agent, subPoints }) =>
  person
    ? { author: "human", reply: { outcome: "responded", points: person }, takenBackAt }
    : { author: "agent", answer: "Because.", point: agent, points: points(subPoints) };

for (const { name, sections, turns, states } of CASES) {
  test(name, () => {
    const prompt = { sections: sections.map((ids) => ({ points: points(ids) })) };
    const folded = (sent, unsent) =>
      foldBriefing({ prompt, thread: sent.map(entry) }, unsent).inOrder.map(
        (node) => `${node.point.id} ${stateOf(node)}`,
      );
    assert.deepEqual(folded(turns), states);
    // A reply that is still a draft is shown as it will be once sent.
    const draft = turns.at(-1)?.person;
    if (draft) assert.deepEqual(folded(turns.slice(0, -1), draft), states);
  });
}

test("opening a point unticks those above it, and leaves resolved what they covered", () => {
  const thread = [entry({ agent: "1", subPoints: ["1.1", "1.2"] })];
  const { byId } = foldBriefing({ prompt: { sections: [{ points: points(["1", "2"]) }] }, thread });
  const draft = { points: { 1: { text: "", resolved: true } } };
  assert.deepEqual(ticksToOpen(byId.get("1.1"), draft), { 1: false, 1.1: false, 1.2: true });
  assert.deepEqual(ticksToOpen(byId.get("2"), draft), {});
});
