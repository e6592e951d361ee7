// What stands round the example host on Cloudflare: a Worker that calls it over a service binding, vouching with
// the header `vouch`, and a Rate Limiting binding that refuses the space "busy" and fails for "unlucky".
import Host from "./index.js";

export { default as Host, Ledger, Space } from "./index.js";

class Ratelimit {
  async limit({ key }) {
    if (key === "unlucky") throw new Error("the limiter is down");
    return { success: key !== "busy" };
  }
}

export default {
  fetch(request, env, ctx) {
    const vouch = request.headers.get("vouch");
    if (vouch) return ctx.exports.Host({ props: { loopback: JSON.parse(vouch) } }).fetch(request);
    return new Host(ctx, { ...env, REQUESTS: new Ratelimit() }).fetch(request);
  },
};
