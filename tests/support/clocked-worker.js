// The Worker's side of clock.js, which defines FIRST_SHIFT_MS.
import Worker, { Space as RealSpace } from "./index.js";

export * from "./index.js";

let shiftMs = FIRST_SHIFT_MS;
const realNow = Date.now;
Date.now = () => realNow() + shiftMs;

export const Space = new Proxy(RealSpace, {
  construct(_, [state, env]) {
    // The runtime rings alarms by the real clock.
    const { setAlarm } = Object.getPrototypeOf(state.storage);
    state.storage.setAlarm = (at) => setAlarm.call(state.storage, Math.max(1, at - shiftMs));
    return new RealSpace(state, env);
  },
});

export default {
  fetch(request, env, ctx) {
    const advanceMs = request.headers.get("advance-clock-ms");
    if (!advanceMs) return new Worker(ctx, env).fetch(request);
    shiftMs += Number(advanceMs);
    return new Response(null, { status: 204 });
  },
};
