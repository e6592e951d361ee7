// A Worker round the real one, whose Space can be told to misbehave as the platform might make it, and whose clock
// can be stopped at any time.
import Worker, { Space as RealSpace } from "./index.js";

let births = 0;
let build;
let refusing = false;
let freezing = false;
let dawdleMs = 0;
const current = (env) => ({ ...env, LOOPBACK_BUILD: build ?? env.LOOPBACK_BUILD });

/** Stops workerd's one thread, as a kill would: what it has not yet written to a connection is never written. */
function freeze() {
  console.log("frozen");
  for (;;);
}

export class Space {
  constructor(state, env) {
    births++;
    this.state = state;
    this.env = env;
    this.real = new RealSpace(state, current(env));
  }

  fetch(request) {
    const order = request.headers.get("meddle");
    if (order === "crash") this.state.abort("meddled");
    if (order === "hang-up") for (const socket of this.state.getWebSockets()) socket.close(1012, "meddled");
    if (order === "deploy") {
      build = new Date().toISOString();
      this.real = new RealSpace(this.state, current(this.env));
    }
    if (order) return new Response();
    if (refusing) throw new Error("the space is unreachable");
    const response = this.real.fetch(request);
    if (!dawdleMs || !response.webSocket) return response;
    console.log("dawdling");
    return scheduler.wait(dawdleMs).then(() => response);
  }

  alarm() {
    return this.real.alarm();
  }

  webSocketMessage(socket, frame) {
    if (freezing && new TextDecoder().decode(frame) === '"Confirm"') freeze();
    return this.real.webSocketMessage(socket, frame);
  }

  webSocketClose(...event) {
    return this.real.webSocketClose(...event);
  }

  webSocketError(...event) {
    return this.real.webSocketError(...event);
  }
}

/** Sends the space a message as the first release's Worker did. */
async function forward(env, path, message) {
  const headers = { "loopback-auth": message };
  const response = await env.SPACE.getByName("default").fetch(`http://space/${path}`, { headers });
  return Response.json({ status: response.status, problem: await response.json() });
}

export default {
  async fetch(request, env, ctx) {
    const order = request.headers.get("meddle");
    if (!order) return new Worker(ctx, current(env)).fetch(request);
    if (order.startsWith("forward ")) return forward(env, ...order.split(" ").slice(1));
    if (order.startsWith("clock ")) Date.now = () => Number(order.slice("clock ".length));
    else if (order.startsWith("dawdle ")) dawdleMs = Number(order.slice("dawdle ".length));
    else if (order === "freeze at delivery") freezing = true;
    else if (order === "cut-off" || order === "restore") refusing = order === "cut-off";
    else if (order !== "count")
      await env.SPACE.getByName("default")
        .fetch(request)
        .catch(() => {});
    return Response.json({ births });
  },
};
