// The cases that the server's fold must also pass, in crates/domain/tests/domain/fold_cases.rs.
import assert from "node:assert/strict";
import { test } from "node:test";
import CASES from "../../crates/domain/tests/fixtures/briefing-folds.json" with { type: "json" };
import { foldBriefing, stateOf } from "../../inbox/src/briefing/fold.ts";

const points = (ids = []) => ids.map((id) => ({ id, title: "Topic" }));
const entry = ({ person, takenBackAt, agent, subPoints }) =>
  person
    ? { author: "human", reply: { outcome: "responded", points: person }, takenBackAt }
    : { author: "agent", answer: "Because.", point: agent, points: points(subPoints) };

const TAKEN_BACK = {
  name: "a reply that was taken back decides nothing",
  sections: [["1", "2", "3"]],
  turns: [
    {
      person: [
        { point: "1", resolved: true },
        { point: "2", text: "Why?" },
      ],
      takenBackAt: "2026-01-01T00:00:00.000Z",
    },
    { person: [{ point: "3", text: "Why?" }] },
  ],
  states: ["1 needs_you", "2 needs_you", "3 with_agent"],
};

for (const { name, sections, turns, states } of [...CASES, TAKEN_BACK]) {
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
