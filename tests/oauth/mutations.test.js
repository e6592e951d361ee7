// Seeded changes to the parameters of sound OAuth requests. FUZZ_SEED and FUZZ_MUTATIONS widen it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { advanceClock, clockedBundle } from "../support/clock.js";
import { ok, sharedServer } from "../support/index.js";
import { Attempt, CALLBACK, newAttempt, postForm, register } from "../support/oauth.js";
import { seeded } from "../support/random.js";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const MUTATIONS = Number(process.env.FUZZ_MUTATIONS ?? 40);
const PIECES = [..."@#?&=%/\\.:[] \t\r\n\0é😀\u202e+", "%00", "%2e", "..", "//", "localhost", "x".repeat(3000)];
const LOCAL_CALLBACK = "http://127.0.0.1:8123/callback";

const server = sharedServer({ LOOPBACK_BUNDLE: clockedBundle() });

function mutated(text, below) {
  const [at, piece] = [below(text.length + 1), PIECES[below(PIECES.length)]];
  const edits = [
    () => text.slice(0, at) + piece + text.slice(at),
    () => text.slice(0, at) + piece + text.slice(at + 1 + below(8)),
    () => text.slice(0, at),
    () => text.slice(at) + text.slice(0, at),
    () => text.toUpperCase(),
  ];
  const result = edits[below(edits.length)]();
  return below(3) === 0 ? mutated(result, below) : result;
}

/** A client id that is an address would have the server fetch it. */
function mutationOf(fields, below) {
  const name = Object.keys(fields)[below(Object.keys(fields).length)];
  const value = mutated(fields[name], below);
  const isUseless = value === fields[name] || (name === "client_id" && value.includes("://"));
  return isUseless ? mutationOf(fields, below) : { [name]: value };
}

async function forEachMutation(check) {
  const below = seeded(SEED);
  for (let count = 0; count < MUTATIONS; count++) {
    // Past the limits on strangers' requests, and the life of those that wait.
    if (count % 20 === 0) await advanceClock(server, 3_600_000);
    await check(below);
  }
}

test("no request for consent leads anywhere but to a registered redirect", async () => {
  const { client_id } = ok(await register(server, { redirect_uris: [CALLBACK, LOCAL_CALLBACK] }), 201);
  await forEachMutation(async (below) => {
    const attempt = new Attempt(server, client_id, below(2) ? CALLBACK : LOCAL_CALLBACK);
    const { client_id: _, ...fields } = Object.fromEntries(new URLSearchParams(attempt.query()));
    const change = mutationOf(below(2) ? fields : { redirect_uri: fields.redirect_uri }, below);
    const { status, body } = await attempt.begin(change);
    assert.ok([200, 400, 413].includes(status), `${status} for ${JSON.stringify(change)}`);
    if (status !== 200) return;
    if (attempt.consent) ok(await attempt.decide(server.api, false), 204);
    const { protocol, hostname, pathname } = new URL(body.redirect ?? ok(await attempt.outcome()).redirect);
    const reached = `${protocol}//${hostname}${pathname}`;
    assert.ok([CALLBACK, "http://127.0.0.1/callback"].includes(reached), `${reached} for ${JSON.stringify(change)}`);
  });
});

test("what the URL parser trims from a redirect is not left before the answer", async () => {
  const { client_id } = ok(await register(server, { redirect_uris: [LOCAL_CALLBACK] }), 201);
  for (const ending of [" ", "\0"]) {
    const attempt = new Attempt(server, client_id, LOCAL_CALLBACK + ending);
    const { redirect } = ok(await attempt.begin({ response_type: "token" }));
    assert.equal(redirect.split("?")[0], LOCAL_CALLBACK);
  }
});

test("no registration or altered client id is the server's fault", async () => {
  await forEachMutation(async (below) => {
    const { client_name = "Planner", uri = CALLBACK } = mutationOf({ client_name: "Planner", uri: CALLBACK }, below);
    const { status, body } = await register(server, { client_name, redirect_uris: [uri] });
    assert.ok([201, 400].includes(status), `${status} for ${JSON.stringify({ client_name, uri })}`);
    if (status !== 201) return;
    assert.doesNotMatch(body.client_name, /[\0\r\n\u202e]/);
    const { client_id } = mutationOf({ client_id: body.client_id }, below);
    const begun = await new Attempt(server, client_id, uri).begin();
    assert.ok([200, 400, 413].includes(begun.status), `${begun.status} for ${client_id}`);
  });
});

test("no token is given for an altered code, verifier, client or refresh token", async () => {
  await forEachMutation(async (below) => {
    const attempt = await (await newAttempt(server)).allowed();
    const { resource: _, redirect_uri, ...redemption } = attempt.redemption();
    const refresh = async () => ({
      grant_type: "refresh_token",
      client_id: redemption.client_id,
      refresh_token: ok(await attempt.redeem()).refresh_token,
    });
    const fields = below(2) ? redemption : await refresh();
    const change = mutationOf(fields, below);
    const { status } = await postForm(server, "token", { ...fields, redirect_uri, ...change });
    assert.ok([400, 401, 413].includes(status), `${status} for ${JSON.stringify(change)}`);
  });
});
