// A scripted stand-in for a model API: it makes its tool calls, then says "All done". It speaks just enough of
// Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini's API.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export const LAST_WORDS = "All done";

const APIS = [
  [/\/v1\/messages$/, messages],
  [/\/v1\/responses$/, responses],
  [/\/chat\/completions$/, chatCompletions],
  [/:streamGenerateContent$/, gemini],
];

let callsMade = 0;

/**
 * `script` takes a request's text and gives the calls to make, in order, as `[end of a tool's name, input]`. One may be
 * a promise, which keeps the agent working meanwhile. `requests` collects those that offer tools, which leaves out a
 * client's errands, such as finding a title. Those get no answer before the promise `heldUntil` has settled.
 */
export async function scriptedModel(t, script) {
  const model = { requests: [], heldUntil: undefined };
  const server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => "");
    const [, speak] = APIS.find(([path]) => path.test(request.url.split("?")[0])) ?? [];
    if (!speak || !sent) return response.writeHead(404).end();
    const next = async (reported, offered = []) => {
      if (!offered.length) return [];
      model.requests.push(sent);
      await model.heldUntil;
      const [tool, input] = (await script(sent)[reported.length]) ?? [];
      return [tool && offered.find(({ name }) => name?.endsWith(tool)), input, `call_${++callsMade}`];
    };
    const events = await speak(JSON.parse(sent), next);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of events) {
      const data = typeof event === "string" ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
}

async function messages(body, next) {
  const reported = body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
  const [call, input, id] = await next(reported, body.tools);
  const [block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: LAST_WORDS },
      ];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

async function responses(body, next) {
  const offered = (body.tools ?? []).flatMap(
    (entry) => entry.tools?.map(({ name }) => ({ name, namespace: entry.name })) ?? [{ name: entry.name }],
  );
  const reported = body.input.filter(({ type }) => type === "function_call_output");
  const [call, input, id] = await next(reported, offered);
  const item = call
    ? { type: "function_call", call_id: id, ...call, arguments: JSON.stringify(input) }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: LAST_WORDS }] };
  return [
    { type: "response.created", response: { id: "resp_1" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "resp_1" } },
  ];
}

async function chatCompletions(body, next) {
  const reported = body.messages.filter(({ role }) => role === "tool");
  const offered = body.tools?.map((tool) => tool.function ?? tool.custom);
  const [call, input, id] = await next(reported, offered);
  const called = call && {
    index: 0,
    id,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(input) },
  };
  const chunk = (delta, finish_reason) => ({
    id: `chat_${id}`,
    object: "chat.completion.chunk",
    created: 1,
    model: body.model,
    choices: [{ index: 0, delta, finish_reason }],
  });
  return [
    chunk({ role: "assistant", ...(call ? { tool_calls: [called] } : { content: LAST_WORDS }) }, null),
    { ...chunk({}, call ? "tool_calls" : "stop"), usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 } },
    "[DONE]",
  ];
}

async function gemini(body, next) {
  const reported = body.contents.flatMap(({ parts }) => parts).filter(({ functionResponse }) => functionResponse);
  const offered = body.tools?.flatMap(({ functionDeclarations }) => functionDeclarations ?? []);
  const [call, args] = await next(reported, offered);
  const part = call ? { functionCall: { name: call.name, args } } : { text: LAST_WORDS };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP", index: 0 }] }];
}
