// A scripted stand-in for a model API: it makes its tool calls, then says "All done". It speaks just enough of
// Anthropic's Messages API and OpenAI's Responses API for Claude Code and Codex.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const LAST_WORDS = "All done";

/**
 * `script` takes a request's text and gives the calls to make, in order, as `[end of a tool's name, input]`.
 * `results` collects the requests that report on a call.
 */
export async function scriptedModel(t, script) {
  const results = [];
  const server = createServer(async (request, response) => {
    const sent = await text(request);
    const speak = { "/v1/messages": messages, "/v1/responses": responses }[request.url.split("?")[0]];
    if (!speak) return response.writeHead(404).end();
    const next = (reported) => {
      if (reported.length) results.push(sent);
      return script(sent)[reported.length] ?? [];
    };
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of speak(JSON.parse(sent), next)) {
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, results };
}

function messages(body, next) {
  const [tool, input] = next(
    body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result"),
  );
  const call = tool && body.tools?.find(({ name }) => name.endsWith(tool));
  const [block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${body.messages.length}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(input) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: LAST_WORDS },
      ];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = {
    id: `msg_${Date.now()}`,
    type: "message",
    role: "assistant",
    model: body.model,
    content: [],
    usage,
  };
  return [
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function responses(body, next) {
  const [tool, input] = next(body.input.filter(({ type }) => type === "function_call_output"));
  const offered = (body.tools ?? []).flatMap(
    (entry) => entry.tools?.map(({ name }) => ({ name, namespace: entry.name })) ?? [{ name: entry.name }],
  );
  const call = tool && offered.find(({ name }) => name?.endsWith(tool));
  const item = call
    ? { type: "function_call", call_id: "call_1", ...call, arguments: JSON.stringify(input) }
    : { type: "message", role: "assistant", content: [{ type: "output_text", text: LAST_WORDS }] };
  return [
    { type: "response.created", response: { id: "resp_1" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "resp_1" } },
  ];
}
