import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { SignJWT, UnsecuredJWT } from "jose";
import { advanceClock, clockedBundle, stopClock } from "../support/clock.js";
import {
  arrived,
  collect,
  connectAgent,
  ERAS,
  exchange,
  later,
  mentioned,
  mintToken,
  ok,
  openAsk,
  ownServer,
  QUICK_LAP,
  question,
  RED,
  readAsk,
  refused,
  reply,
  resultOf,
  review,
  send,
  sharedServer,
  upgrade,
  upload,
  watch,
} from "../support/index.js";
import { ALGORITHMS, ISSUER, secondsFromNow, startIssuer } from "../support/issuer.js";

const issuer = await startIssuer();
await issuer.addKey("stranger", "EdDSA", { publish: false });
const server = sharedServer({
  ...issuer.settings,
  LOOPBACK_JWT_AUDIENCE: " inbox , loopback\n",
  LOOPBACK_JWT_ISSUER: `${ISSUER}\n`,
});
const LOOPBACK_BUNDLE = clockedBundle();
const as = async (claims, options) => server.as(await issuer.sign(claims, options));
const whoami = async (claims, options) => (await as(claims, options)).get("/whoami");
const ping = (token) => exchange(server, { jsonrpc: "2.0", id: 1, method: "ping" }, { token });

describe("the JWT gate", { concurrency: 2 }, () => {
  test("the key set is cached, and refetched for an unknown key at most once in 30 s", async (t) => {
    const rotating = await startIssuer();
    const own = await ownServer(t, { ...rotating.settings, LOOPBACK_BUNDLE });
    const attempt = async (claims, options) => own.as(await rotating.sign(claims, options)).get("/whoami");
    await stopClock(own);
    for (const key of ALGORITHMS) ok(await attempt({}, { key }));
    assert.equal(rotating.fetches, 1);
    for (let count = 0; count < 20; count++)
      refused(await attempt({}, { header: { kid: `unknown-${count}` } }), 401, "auth.unauthorized");
    await rotating.addKey("next", "ES256");
    await advanceClock(own, 29_999);
    refused(await attempt({}, { key: "next" }), 401, "auth.unauthorized");
    assert.equal(rotating.fetches, 2);
    await advanceClock(own, 1);
    ok(await attempt({}, { key: "next" }));
    assert.equal(rotating.fetches, 3);
  });

  test("a token signed by any of three algorithms names its person and space", async () => {
    for (const key of ALGORITHMS) {
      const response = await whoami({ aud: ["other", "inbox"] }, { key });
      assert.deepEqual(ok(response), { space: "acme", actor: { id: "person-1", name: "Ada" } });
      assert.equal(response.headers["loopback-level"], "agent, edit");
    }
  });

  test("a name that is blank or not text is dropped", async () => {
    for (const name of ["", "   ", 42, null, undefined])
      assert.deepEqual(ok(await whoami({ name })).actor, { id: "person-1" });
  });

  test("the challenge points to the metadata, except for a refused ticket", async () => {
    const challenge = `Bearer realm="loopback", resource_metadata="${server.url}/.well-known/oauth-protected-resource/mcp"`;
    for (const { status, headers } of [await server.as(undefined).get("/whoami"), await ping(null)])
      assert.deepEqual([status, headers["www-authenticate"]], [401, challenge]);
    assert.equal(
      (await upgrade(server, { ticket: "nonsense" })).headers["www-authenticate"],
      'Bearer realm="loopback"',
    );
    for (const suffix of ["", "/mcp"]) {
      assert.deepEqual(ok(await send(`${server.url}/.well-known/oauth-protected-resource${suffix}`)), {
        resource: `${server.url}/mcp`,
        authorization_servers: [ISSUER],
        bearer_methods_supported: ["header"],
        resource_name: "Loopback",
      });
    }
  });

  test("a token that is not exactly right is refused", async () => {
    const [header, , signature] = (await issuer.sign()).split(".");
    const publicKeyAsSecret = Buffer.from(issuer.published[0].x, "base64url");
    const tokens = {
      "another issuer": await issuer.sign({ iss: "https://other.example" }),
      "no issuer": await issuer.sign({ iss: undefined }),
      "another audience": await issuer.sign({ aud: "other" }),
      "no audience": await issuer.sign({ aud: undefined }),
      "an unpublished key": await issuer.sign({}, { key: "stranger" }),
      "another key under a known id": await issuer.sign({}, { key: "stranger", header: { kid: "EdDSA" } }),
      "a known id of another algorithm": await issuer.sign({}, { header: { kid: "RS256" } }),
      "a signature cut short": (await issuer.sign()).slice(0, -6),
      "an extension that must be understood": await issuer.sign({}, { header: { crit: ["b64"], b64: true } }),
      "no signature": new UnsecuredJWT(issuer.claims()).encode(),
      HS256: await new SignJWT(issuer.claims())
        .setProtectedHeader({ alg: "HS256", kid: "EdDSA" })
        .sign(publicKeyAsSecret),
      "altered claims": [header, (await issuer.sign({ org: "globex" })).split(".")[1], signature].join("."),
      "no expiry": await issuer.sign({ exp: undefined }),
      "not valid yet": await issuer.sign({ nbf: secondsFromNow(600) }),
      "no subject": await issuer.sign({ sub: undefined }),
      "an empty subject": await issuer.sign({ sub: "" }),
      "no space": await issuer.sign({ org: undefined }),
      "an empty space": await issuer.sign({ org: "" }),
      "a list of spaces": await issuer.sign({ org: ["acme"] }),
      "not a JWT": "a.b.c",
    };
    for (const [fault, token] of Object.entries(tokens)) {
      const { status, body } = await server.as(token).get("/whoami");
      assert.deepEqual([status, body.code, (await ping(token)).status], [401, "auth.unauthorized", 401], fault);
    }
    const expired = refused(await whoami({ exp: secondsFromNow(-60) }), 401, "auth.unauthorized", /expired/i);
    assert.notEqual(expired.message, (await whoami({ aud: "other" })).body.message);
  });

  test("a key is used only for the algorithm that fits it, and an unusable one spoils nothing", async (t) => {
    const mixed = await startIssuer();
    await mixed.addKey("P-384", "ES384");
    mixed.published.unshift({ kty: "EC", crv: "P-256", x: "AA", y: "AA" }, { kty: "oct", k: "AA" }, { kty: "new" });
    const own = await ownServer(t, mixed.settings);
    const attempt = async (key, kid) => own.as(await mixed.sign({}, { key, header: { kid } })).get("/whoami");
    for (const key of ALGORITHMS) {
      // With no key id, every key is tried.
      ok(await attempt(key, undefined));
      for (const kid of [...ALGORITHMS, "P-384"].filter((other) => other !== key))
        refused(await attempt(key, kid), 401, "auth.unauthorized");
    }
  });

  test("spaces share nothing", async (t) => {
    const [acme, globex] = [await as(), await as({ org: "globex" })];
    const watcher = await watch(server, { t, token: globex.token, version: 1 });
    const [id, uploadId] = [await openAsk(acme), await upload(acme)];
    for (const path of [`/asks/${id}`, `/files/${uploadId}`]) {
      ok(await acme.get(path));
      refused(await globex.get(path), 404, "not_found");
    }
    refused(
      await globex.put("/agent/reviews", review({ content: [{ type: "image", uploadId }] })),
      422,
      "content.invalid",
    );
    assert.deepEqual(ok(await globex.get("/snapshot")), { open: [], recent: [] });
    await watcher.drain();
    assert.ok(!JSON.stringify(watcher.frames).includes(id));
  });

  test("one person's agent asks and another person answers", async (t) => {
    const [ada, bea] = [await as(), await as({ sub: "person-2", name: "Bea" })];
    for (const era of ERAS) {
      const input = question();
      const call = (await connectAgent(server, { t, era, token: ada.token })).call("ask_question", input);
      const { raisedBy, thread } = await reply(bea, (await arrived(bea, input)).id);
      assert.deepEqual(
        [raisedBy, thread[0].by],
        [
          { id: "person-1", name: "Ada" },
          { id: "person-2", name: "Bea" },
        ],
      );
      mentioned(resultOf(await call).message, "Bea");
    }
    refused(await bea.post("/agent/withdrawals", { askId: await openAsk(ada) }), 404, "not_found");
  });

  test("a space's name is escaped in links, and known to its stored tokens", async () => {
    const api = await as({ org: "R&D / 東京" });
    assert.equal(ok(await api.get("/agent/inbox")).url, `${server.url}/w/${encodeURIComponent("R&D / 東京")}`);
    const { code } = ok(await api.post("/sign-ins", {}), 201);
    const device = ok(await server.as(undefined).post("/sign-ins/redeem", { code }), 201);
    assert.deepEqual(
      [device.space, ok(await server.as(device.token).get("/whoami")).space],
      ["R&D / 東京", "R&D / 東京"],
    );
  });

  test("what a token opened ends when it expires", async (t) => {
    const server = await ownServer(t, { ...issuer.settings, ...QUICK_LAP, LOOPBACK_BUNDLE });
    const brief = server.as(await issuer.sign({ exp: secondsFromNow(500) }));
    const lasting = server.as(await issuer.sign());
    const { code } = ok(await brief.post("/sign-ins", {}), 201);
    const device = ok(await server.as(undefined).post("/sign-ins/redeem", { code }), 201);
    const { ticket } = ok(await brief.post("/events/tickets"), 201);
    const sockets = [
      await watch(server, { t, token: brief.token, version: 1 }),
      await watch(server, { t, ticket }),
      await watch(server, { t, token: device.token }),
    ];
    const input = question();
    const call = later(brief.put("/agent/questions", input));
    const { id } = await arrived(lasting, input);

    await advanceClock(server, 500_000);
    await reply(lasting, id, { ...RED, text: "after expiry" });
    for (const socket of sockets) {
      assert.equal((await socket.closed()).code, 1008);
      assert.ok(!socket.frames.some(({ ask }) => ask?.id === id && ask.status === "closed"));
    }
    for (const token of [brief.token, device.token])
      refused(await server.as(token).get("/whoami"), 401, "auth.unauthorized");
    assert.ok(!(await call).text.includes("after expiry"));
    assert.equal((await collect(lasting, id)).reply.text, "after expiry");
  });

  test("a key set that is down is a fault of the server, which recovers", async (t) => {
    const failing = await startIssuer();
    failing.status = 503;
    const api = (await ownServer(t, failing.settings)).as(await failing.sign());
    refused(await api.get("/whoami"), 500, "server.defect");
    failing.status = 200;
    ok(await api.get("/whoami"));
  });

  test("claims can give the level and the name", async (t) => {
    const own = await ownServer(t, {
      ...issuer.settings,
      LOOPBACK_LEVEL_CLAIM: "https://login.example/role",
      LOOPBACK_NAME_CLAIM: "email",
    });
    const withLevel = async (level) =>
      own.as(await issuer.sign({ "https://login.example/role": level, email: "ada@acme.example" }));
    for (const level of ["agent", "read", "edit", "admin"]) {
      const { headers, body } = await (await withLevel(level)).get("/whoami");
      assert.deepEqual([headers["loopback-level"], body.actor.name], [level, "ada@acme.example"]);
    }
    for (const level of [undefined, "root", 4])
      refused(await (await withLevel(level)).get("/snapshot"), 403, "auth.forbidden");
    const agent = own.as((await mintToken(await withLevel("admin"), "agent")).token);
    assert.equal((await readAsk(await withLevel("read"), await openAsk(agent))).raisedBy.id, "person-1");
  });
});
