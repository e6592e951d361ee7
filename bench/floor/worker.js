// The floor: the least work a Worker can do for one question and its answer. It has the same hops
// and the same three durable writes as Loopback, and no validation, rules, indexes or recovery.
// Benchmarks report Loopback as a ratio to it. It is a yardstick, not a server to deploy.
import { DurableObject } from "cloudflare:workers";

const encoder = new TextEncoder();

export class Space extends DurableObject {
  constructor(ctx, env) {
    super(ctx, env);
    this.sql = ctx.storage.sql;
    this.sql.exec("CREATE TABLE IF NOT EXISTS asks (id TEXT PRIMARY KEY, prompt TEXT, reply TEXT, delivered INT)");
  }

  async fetch(request) {
    const path = new URL(request.url).pathname.split("/");
    if (path[1] === "wait") return this.accept(path[2]);
    if (path[3] === "events") return this.accept("inbox", { "Sec-WebSocket-Protocol": "loopback.v1" });
    if (path[5] !== "reply") return new Response(null, { status: 404 });
    const [id, reply] = [path[4], await request.text()];
    this.sql.exec("UPDATE asks SET reply = ? WHERE id = ?", reply, id);
    const ask = `{"id":"${id}","status":"closed"}`;
    this.send(id, reply);
    this.send("inbox", `{"type":"ask.updated","ask":${ask}}`);
    return new Response(ask, { headers: { "content-type": "application/json" } });
  }

  // A waiting call sends its prompt first, then "ok" once it has passed the reply on.
  webSocketMessage(socket, message) {
    const [id] = this.ctx.getTags(socket);
    if (id === "inbox") return;
    if (message === "ok") return void this.sql.exec("UPDATE asks SET delivered = 1 WHERE id = ?", id);
    this.sql.exec("INSERT INTO asks (id, prompt) VALUES (?, ?)", id, message);
    this.send("inbox", `{"type":"ask.opened","ask":{"id":"${id}","prompt":${message}}}`);
  }

  webSocketClose(socket) {
    socket.close(1000);
  }

  accept(tag, headers) {
    const [client, server] = Object.values(new WebSocketPair());
    this.ctx.acceptWebSocket(server, [tag]);
    return new Response(null, { status: 101, webSocket: client, headers });
  }

  send(tag, frame) {
    for (const socket of this.ctx.getWebSockets(tag)) socket.send(frame);
  }
}

export default {
  async fetch(request, env) {
    const space = env.SPACE.getByName("default");
    if (new URL(request.url).pathname !== "/mcp") return space.fetch(request);

    const call = await request.json();
    const askId = crypto.randomUUID();
    const { webSocket } = await space.fetch(`http://space/wait/${askId}`, { headers: { Upgrade: "websocket" } });
    const body = new ReadableStream({
      start(stream) {
        stream.enqueue(encoder.encode(": waiting\n\n"));
        webSocket.addEventListener("message", ({ data }) => {
          const result = {
            content: [{ type: "text", text: data }],
            structuredContent: { askId, reply: JSON.parse(data) },
          };
          stream.enqueue(encoder.encode(`data: ${JSON.stringify({ jsonrpc: "2.0", id: call.id, result })}\n\n`));
          webSocket.send("ok");
          webSocket.close(1000);
          stream.close();
        });
        webSocket.accept();
        webSocket.send(JSON.stringify(call.params.arguments));
      },
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  },
};
