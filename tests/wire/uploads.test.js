import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import {
  mentioned,
  ok,
  ownServer,
  png,
  putImage,
  refused,
  send,
  sharedServer,
  until,
  upload,
} from "../support/index.js";

const server = sharedServer();
const bytes = png();
const newTicket = async (contentType = "image/png") =>
  ok(await server.api.post("/agent/uploads", { contentType }), 201);

test("a ticket takes one image, without credentials", async () => {
  const ticket = await newTicket();
  assert.match(ticket.uploadUrl, new RegExp(`^${server.url}/api/v1/uploads/[0-9a-f]{64}/[\\w-]{43}$`));
  assert.equal(ticket.maxBytes, 10_485_760);
  assert.ok(Math.abs(Date.parse(ticket.expiresAt) - Date.now() - 15 * 60_000) < 60_000);
  for (const part of [
    "curl -sS --fail-with-body -X PUT",
    "Content-Type: image/png",
    "--data-binary @FILE",
    `'${ticket.uploadUrl}'`,
  ])
    mentioned(ticket.command, part);
  refused(await server.api.get(`/files/${ticket.uploadId}`), 404, "not_found");
  assert.deepEqual(ok(await putImage(ticket, bytes), 201), {
    uploadId: ticket.uploadId,
    contentType: "image/png",
    size: bytes.length,
  });
  refused(await putImage(ticket, bytes), 410, "upload.expired");
});

test("of uploads that race for a ticket, one wins", async () => {
  const ticket = await newTicket();
  const responses = await Promise.all([1, 2, 3, 4].map(() => putImage(ticket, bytes)));
  assert.deepEqual(responses.map(({ status }) => status).sort(), [201, 410, 410, 410]);
});

test("a stored image is served as it came, sandboxed, and only with a token", async () => {
  const id = await upload(server.api, { bytes });
  const file = await server.api.get(`/files/${id}`);
  assert.deepEqual([file.status, file.headers["content-type"], file.bytes], [200, "image/png", bytes]);
  mentioned(file.headers["content-security-policy"], "sandbox");
  refused(await server.as(undefined).get(`/files/${id}`), 401, "auth.unauthorized");
  refused(await server.api.get(`/files/${id}`, { headers: { accept: "text/html" } }), 406, "request.not_acceptable");
  for (const unknown of [randomUUID(), `..%2F${id}`])
    refused(await server.api.get(`/files/${unknown}`), 404, "not_found");
});

test("each image type is known by its first bytes, and a mismatch spends the ticket", async () => {
  const samples = {
    "image/png": bytes,
    "image/jpeg": Buffer.from("\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01", "latin1"),
    "image/gif": Buffer.from("GIF89a\x01\x00\x01\x00\x00\x00", "latin1"),
    "image/webp": Buffer.from("RIFF\x08\x00\x00\x00WEBPVP8 ", "latin1"),
  };
  for (const [type, sample] of Object.entries(samples)) {
    ok(await putImage(await newTicket(type), sample, type), 201);
    for (const impostor of [Buffer.from("<svg>not an image</svg>"), sample.subarray(0, 2)]) {
      const ticket = await newTicket(type);
      refused(await putImage(ticket, impostor, type), 422, "upload.rejected");
      refused(await putImage(ticket, sample, type), 410, "upload.expired");
      refused(await server.api.get(`/files/${ticket.uploadId}`), 404, "not_found");
    }
  }
  refused(
    await server.api.post("/agent/uploads", { contentType: "image/svg+xml" }),
    400,
    "request.invalid",
    "contentType",
  );
});

test("refusals that come before the body leave the ticket usable", async () => {
  const ticket = await newTicket();
  const put = (headers, body) =>
    send(ticket.uploadUrl, { method: "PUT", headers: { "content-type": "image/png", ...headers }, body });
  refused(await put({ "content-type": undefined }, bytes), 400, "request.invalid");
  refused(await put({ "content-type": "image/gif" }, bytes), 422, "upload.rejected");
  refused(await put({ "transfer-encoding": "chunked" }, bytes), 422, "upload.length_required");
  refused(await put({ "content-length": "0" }), 422, "upload.length_required");
  refused(await put({ "content-length": `${ticket.maxBytes + 1}` }), 413, "upload.too_large");
  ok(await put({ "content-type": "Image/PNG; charset=binary" }, bytes), 201);
});

test("an image of the largest size is stored whole", async () => {
  const largest = Buffer.concat([bytes], 10_485_760);
  const file = await server.api.get(`/files/${await upload(server.api, { bytes: largest })}`);
  assert.ok(file.bytes.equals(largest));
});

test("an address that was never issued is not found", async () => {
  const [spaceId, secret] = (await newTicket()).uploadUrl.split("/").slice(-2);
  for (const path of [`${spaceId}/${"A".repeat(43)}`, `${"f".repeat(64)}/${secret}`, `not-an-id/${secret}`]) {
    refused(await putImage({ uploadUrl: `${server.url}/api/v1/uploads/${path}` }, bytes), 404, "not_found");
  }
});

test("a body shorter than declared is not stored, and spends the ticket", async () => {
  const ticket = await newTicket();
  const { host, pathname } = new URL(ticket.uploadUrl);
  const socket = connect(server.port, "127.0.0.1");
  let answer = "";
  socket.on("data", (chunk) => {
    answer += chunk;
  });
  socket.write(
    `PUT ${pathname} HTTP/1.1\r\nHost: ${host}\r\nContent-Type: image/png\r\nContent-Length: ${bytes.length + 5}\r\n\r\n`,
  );
  socket.write(bytes);
  // Another type never spends the ticket, so this only looks at it.
  await until(async () => (await putImage(ticket, bytes, "image/gif")).status === 410, "the ticket to be claimed");
  socket.end();
  await once(socket, "close");
  // workerd may drop a half-closed connection before the refusal is written.
  if (answer) assert.match(answer, /^HTTP\/1.1 422.*upload\.incomplete/s);
  refused(await server.api.get(`/files/${ticket.uploadId}`), 404, "not_found");
  refused(await putImage(ticket, bytes), 410, "upload.expired");
});

test("an image whose space is erased while it arrives is not left in the bucket", async (t) => {
  const own = await ownServer(t);
  const ticket = ok(await own.api.post("/agent/uploads", { contentType: "image/png" }), 201);
  const socket = connect(own.port, "127.0.0.1");
  t.after(() => socket.destroy());
  const { host, pathname } = new URL(ticket.uploadUrl);
  socket.write(
    `PUT ${pathname} HTTP/1.1\r\nHost: ${host}\r\nContent-Type: image/png\r\nContent-Length: ${bytes.length}\r\n\r\n`,
  );
  await until(async () => (await putImage(ticket, bytes, "image/gif")).status === 410, "the ticket to be claimed");
  ok(await own.api.delete("/space?confirm=default"), 204);
  socket.write(bytes);
  assert.match(String(await once(socket, "data")), /^HTTP\/1.1 404/);
  const files = readdirSync(join(own.data, "files"), { recursive: true, withFileTypes: true });
  const holdsImage = (file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes(bytes);
  assert.deepEqual(files.filter(holdsImage), []);
});
