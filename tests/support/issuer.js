import { once } from "node:events";
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

export const ISSUER = "https://login.example";
export const ALGORITHMS = ["EdDSA", "ES256", "RS256"];

/** A login provider on loopback: a key set with one key for each algorithm, and tokens signed by `jose`. */
export async function startIssuer() {
  const keys = new Map();
  const published = [];
  const http = createServer((_, response) => {
    issuer.fetches++;
    response.writeHead(issuer.status, { "content-type": "application/json" }).end(JSON.stringify({ keys: published }));
  });
  await once(http.listen(0, "127.0.0.1").unref(), "listening");

  const issuer = {
    /** What the key set answers with, and how often it was asked. */
    status: 200,
    fetches: 0,
    published,
    settings: {
      LOOPBACK_JWKS_URL: `http://127.0.0.1:${http.address().port}/keys`,
      LOOPBACK_JWT_ISSUER: ISSUER,
      LOOPBACK_JWT_AUDIENCE: "loopback",
      LOOPBACK_SPACE_CLAIM: "org",
    },
    async addKey(kid, alg, { publish = true } = {}) {
      const { privateKey, publicKey } = await generateKeyPair(alg);
      keys.set(kid, { alg, privateKey });
      if (publish) published.push({ ...(await exportJWK(publicKey)), kid, alg, use: "sig" });
    },
    /** Ada's token for the space acme, with `claims` laid over it; `undefined` removes one. */
    claims: (claims) => ({
      iss: ISSUER,
      aud: "loopback",
      sub: "person-1",
      name: "Ada",
      org: "acme",
      exp: secondsFromNow(3600),
      ...claims,
    }),
    sign(claims, { key = "EdDSA", header } = {}) {
      const { alg, privateKey } = keys.get(key);
      return new SignJWT(issuer.claims(claims)).setProtectedHeader({ alg, kid: key, ...header }).sign(privateKey);
    },
  };
  for (const alg of ALGORITHMS) await issuer.addKey(alg, alg);
  return issuer;
}

export function secondsFromNow(seconds) {
  return Math.floor(Date.now() / 1000) + seconds;
}
