// The Worker's side of clock.js, which defines FIRST_SHIFT_MS.
import Worker, { Space as RealSpace } from "./index.js";

export * from "./index.js";

let shiftMs = FIRST_SHIFT_MS;
let stoppedAt;
const realNow = Date.now;
Date.now = () => (stoppedAt ?? realNow()) + shiftMs;

export const Space = new Proxy(RealSpace, {
  construct(_, [state, env]) {
    // The runtime rings alarms by the real clock.
    const { setAlarm } = Object.getPrototypeOf(state.storage);
    state.storage.setAlarm = (at) => setAlarm.call(state.storage, Math.max(1, at - Date.now() + realNow()));
    return new RealSpace(state, env);
  },
});

export default {
  fetch(request, env, ctx) {
    const order = request.headers.get("test-clock");
    if (!order) return new Worker(ctx, env).fetch(request);
    if (order === "stop") stoppedAt ??= realNow();
    else shiftMs += Number(order);
    return new Response(null, { status: 204 });
  },
};
