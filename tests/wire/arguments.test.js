// Arguments as models really write them mean the same as clean ones, through a tool and through its twin.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  briefing,
  cardsFor,
  markdown,
  modernCaller,
  ok,
  openAsk,
  question,
  readAsk,
  refused,
  resultOf,
  review,
  routeOf,
  sharedServer,
  toolRefused,
  unique,
} from "../support/index.js";

const server = sharedServer();
const TOOLS = {
  "/agent/questions": "ask_question",
  "/agent/reviews": "request_review",
  "/agent/briefings": "send_briefing",
};
const callTool = async (name, args) =>
  (await modernCaller(server).request("tools/call", { name, arguments: args })).result;

const doors = {
  tool: {
    open: async (input) => resultOf(await callTool(TOOLS[routeOf(input)], { waitSeconds: 0, ...input })).askId,
    refuses: async (input, mentions) =>
      toolRefused(await callTool(TOOLS[routeOf(input)], { waitSeconds: 0, ...input }), ...mentions),
  },
  twin: {
    open: (input) => openAsk(server.api, input),
    refuses: async (input, mentions) => {
      const response = await server.api.put(routeOf(input), { waitSeconds: 0, ...input });
      refused(
        response,
        ...(response.status === 422 ? [422, "content.invalid"] : [400, "request.invalid"]),
        ...mentions,
      );
    },
  },
};

const sameMeaning = [
  ["an array inside a string", question, {}, { options: '[{"label":"Red"},{"label":"Blue"}]' }],
  ["objects inside strings", question, {}, { options: ['{"label":"Red"}', '{"label":"Blue"}'] }],
  ["bare strings as options", question, {}, { options: ["Red", "Blue"] }],
  ["a quoted boolean", question, { multiple: true }, { multiple: "true" }],
  ["a quoted boolean in capitals", question, { multiple: true }, { multiple: "True" }],
  ["a default spelled out", question, {}, { multiple: false }],
  [
    "null for optional fields",
    question,
    {},
    { context: null, multiple: null, key: null, agent: null, expiresInSeconds: null },
  ],
  [
    "null inside an option",
    question,
    {},
    {
      options: [
        { label: "Red", description: null },
        { label: "Blue", recommended: null },
      ],
    },
  ],
  ["empty strings for optional fields", question, {}, { context: "", key: "", agent: "", multiple: "" }],
  ["an empty list of options", question, { options: undefined }, { options: [] }],
  [
    '"null" where text cannot be meant',
    question,
    { options: undefined },
    { options: "null", multiple: "null", expiresInSeconds: "null" },
  ],
  ['["null"] for a list', question, { options: undefined }, { options: ["null"] }],
  ["quoted numbers", question, {}, { waitSeconds: "0", expiresInSeconds: "600" }],
  ["a negative wait", question, {}, { waitSeconds: -5 }],
  ["a key that Gemini CLI injects", question, {}, { wait_for_previous: true }],
  ["one block for a list", review, {}, { content: markdown("Move the cache first.") }],
  ["a block type in another case", review, {}, { content: [{ text: "Move the cache first.", type: "Markdown" }] }],
  [
    "null for another block type's fields",
    review,
    {},
    { content: [{ ...markdown("Move the cache first."), filename: null }] },
  ],
  [
    "one section and one point for lists",
    briefing,
    { sections: [{ points: [{ title: "A" }] }] },
    { sections: { points: { title: "A" } } },
  ],
];

const refusals = [
  ["an unknown key, with the accepted ones", () => question({ choices: ["a", "b"] }), "choices", "options", "context"],
  [
    "an unknown key deep inside",
    () => question({ options: [{ label: "A", value: 1 }, { label: "B" }] }),
    "value",
    "label",
  ],
  ["a missing project", () => question({ project: undefined }), "project"],
  ["null for a required field", () => question({ project: null }), "project"],
  ["a blank question", () => question({ question: " \n" }), "question"],
  ["a blank title", () => review({ title: "\u3000" }), "title"],
  ["a blank label", () => question({ options: ["A", " "] }), "label"],
  ["a repeated label", () => question({ options: ["Same", "Same"] }), "Same"],
  ["a single option", () => question({ options: ["A"] }), "options"],
  ["seven options", () => question({ options: [..."ABCDEFG"] }), "options"],
  ["a label of 81 characters", () => question({ options: ["A", "b".repeat(81)] }), "label", "80"],
  ["a title of 201 characters", () => review({ title: "t".repeat(201) }), "title", "200"],
  ["a key of 201 characters", () => question({ key: "k".repeat(201) }), "key", "200"],
  ["an agent of 81 characters", () => question({ agent: "a".repeat(81) }), "agent", "80"],
  ["an expiry of 0 s", () => question({ expiresInSeconds: 0 }), "expiresInSeconds"],
  ["an expiry past 30 days", () => question({ expiresInSeconds: 2_592_001 }), "expiresInSeconds"],
  ["a word for a number", () => question({ waitSeconds: "soon" }), "waitSeconds"],
  ["a word for a boolean", () => question({ multiple: "perhaps" }), "multiple"],
  ["a review with no content", () => review({ content: [] }), "content"],
  ["an unknown block type", () => review({ content: [{ type: "video", text: "x" }] }), "type", "markdown"],
  ["a block without its body", () => review({ content: [{ type: "diff" }] }), "diff"],
  ["a section with no points", () => briefing({ sections: [{ points: [] }] }), "points"],
];

for (const [name, { open, refuses }] of Object.entries(doors)) {
  describe(name, () => {
    for (const [what, sample, clean, mangled] of sameMeaning) {
      test(`accepts ${what}`, async () => {
        const input = sample(clean);
        assert.equal(await open({ ...input, ...mangled }), await open(input));
      });
    }

    for (const [what, input, ...mentions] of refusals) {
      test(`refuses ${what}`, async () => {
        const sent = input();
        await refuses(sent, mentions);
        assert.deepEqual(await cardsFor(server.api, sent), []);
      });
    }

    test("never alters text", async () => {
      for (const context of ["null", "true", '["null"]', '{"a":1}', "  two\r\nlines\t", "\u0000\u001b[2J e\u0301 😀"]) {
        const options = [{ label: "null" }, { label: " 1 ", description: "[]", recommended: true }];
        const input = question({ question: ` ${unique("?")}\r\n`, context, options });
        const ask = await readAsk(server.api, await open(input));
        assert.deepEqual(ask.prompt, { question: input.question, context, options, multiple: false });
        assert.equal(ask.status, "awaiting_human", "a recommendation chooses nothing");
      }
    });

    test("counts lengths in code points", async () => {
      const label = "😀".repeat(80);
      assert.equal(
        (await readAsk(server.api, await open(question({ options: [label, "B"] })))).prompt.options[0].label,
        label,
      );
    });
  });
}

test("a tool takes no arguments at all, or all of them inside a string", async () => {
  for (const args of [undefined, null]) assert.ok(resultOf(await callTool("open_inbox", args)).url);
  assert.match(resultOf(await callTool("open_inbox", '{"askId":"x"}')).url, /\/asks\/x$/);
});

test("one id stands for a list, and a number for a point", async () => {
  const askId = await openAsk(server.api, briefing());
  assert.equal(resultOf(await callTool("wait_for_reply", { askIds: askId, waitSeconds: 0 })).askId, askId);
  ok(await server.api.post(`/asks/${askId}/reply`, { outcome: "responded", points: [{ point: "1", text: "Why?" }] }));
  resultOf(
    await callTool("answer_briefing", { askId, answers: { point: 1, answer: "Speed." }, turn: "1", waitSeconds: 0 }),
  );
  assert.equal((await readAsk(server.api, askId)).thread[1].point, "1");
});

test("a twin's body may start with a byte order mark", async () => {
  const body = Buffer.from(`\ufeff${JSON.stringify(question({ waitSeconds: 0 }))}\r\n`);
  assert.equal(ok(await server.api.put("/agent/questions", body)).state, "pending");
});
