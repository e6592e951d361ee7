// Wraps the Worker to count the blobs that it is sent, and to misbehave when told. Orders come as POST /watcher.
import Worker from "./index.js";

export { Space } from "./index.js";

let orders = {};
let received = { manifests: 0, blobs: 0 };

export default {
  async fetch(request, env, context) {
    const { pathname } = new URL(request.url);
    if (pathname.endsWith("/watcher")) {
      const counted = received;
      [orders, received] = [await request.json(), { manifests: 0, blobs: 0 }];
      return Response.json(counted);
    }
    if (pathname.includes("/agent/manifests/")) {
      if (orders.isOlder) return Response.json({ code: "not_found", message: "No such route." }, { status: 404 });
      if (!pathname.includes("/blobs")) received.manifests++;
      else if (orders.failures-- > 0) return new Response("Bad gateway", { status: 502 });
      else {
        const count = request.method === "POST" ? (await request.clone().json()).blobs.length : 1;
        received.blobs += count;
      }
    }
    const isListing = pathname === "/mcp" && (await request.clone().json()).method === "tools/list";
    const response = await new Worker(context, env).fetch(request);
    if (!orders.isOlder || !isListing) return response;
    const answer = JSON.parse((await response.text()).match(/\{.*/s)[0]);
    delete answer.result.tools.find(({ name }) => name === "ask_question").inputSchema.properties.content;
    return Response.json(answer);
  },
};
