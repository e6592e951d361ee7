// Tools and their HTTP twins both read arguments through the normaliser, whose rules the protocol crate tests.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  cardsFor,
  modernCaller,
  ok,
  openAsk,
  question,
  readAsk,
  refused,
  resultOf,
  sharedServer,
  toolRefused,
  unique,
} from "../support/index.js";

const server = sharedServer();
const callTool = async (name, args) =>
  (await modernCaller(server).request("tools/call", { name, arguments: args })).result;

const doors = {
  tool: async (input) => resultOf(await callTool("ask_question", { waitSeconds: 0, ...input })).askId,
  twin: (input) => openAsk(server.api, input),
};

for (const [door, open] of Object.entries(doors)) {
  test(`through a ${door}, mangled arguments are the same ask as clean ones`, async () => {
    const input = question({ multiple: true });
    const mangled = { options: '["Red", "Blue"]', multiple: "True", key: null, waitSeconds: -5 };
    assert.equal(await open({ ...input, ...mangled }), await open(input));
    assert.equal(await open({ ...input, options: "['Red', 'Blue']", toolCallId: "call_1" }), await open(input));
  });

  test(`through a ${door}, text is stored as it was sent, and a recommendation chooses nothing`, async () => {
    const options = [{ label: "null" }, { label: " 1 ", description: "[]", recommended: true }];
    const input = question({ question: ` ${unique("?")}\r\n`, context: "\u0000\u001b[2J e\u0301 😀\t", options });
    const { prompt, status } = await readAsk(server.api, await open(input));
    assert.deepEqual(prompt, { question: input.question, context: input.context, options, multiple: false });
    assert.equal(status, "awaiting_human");
  });
}

test("a refusal names the field at both doors, and opens nothing", async () => {
  for (const [fault, status, code, mention] of [
    [{ choices: ["a", "b"] }, 400, "request.invalid", "choices"],
    [{ options: ["Same", "Same"] }, 422, "content.invalid", "Same"],
  ]) {
    const input = question({ waitSeconds: 0, ...fault });
    toolRefused(await callTool("ask_question", input), code, mention);
    refused(await server.api.put("/agent/questions", input), status, code, mention);
    assert.deepEqual(await cardsFor(server.api, input), []);
  }
});

test("a tool takes no arguments at all, or all of them inside a string", async () => {
  for (const args of [undefined, null]) assert.ok(resultOf(await callTool("open_inbox", args)).url);
  assert.match(resultOf(await callTool("open_inbox", '{"askId":"x"}')).url, /\/asks\/x$/);
});

test("a twin's body may start with a byte order mark", async () => {
  const body = Buffer.from(`\ufeff${JSON.stringify(question({ waitSeconds: 0 }))}\r\n`);
  assert.equal(ok(await server.api.put("/agent/questions", body)).state, "pending");
});
