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
    return dawdleMs && response.webSocket ? scheduler.wait(dawdleMs).then(() => response) : response;
  }

  alarm() {
    return this.real.alarm();
  }

  webSocketMessage(...event) {
    return this.real.webSocketMessage(...event);
  }

  webSocketClose(...event) {
    if (freezing && /confirm/i.test(event[2])) freeze();
    return this.real.webSocketClose(...event);
  }

  webSocketError(...event) {
    return this.real.webSocketError(...event);
  }
}

export default {
  async fetch(request, env, ctx) {
    const order = request.headers.get("meddle");
    if (!order) return new Worker(ctx, current(env)).fetch(request);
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
