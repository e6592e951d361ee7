// A git repository to have reviewed, and reading back what an ask shows of it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export function gitIn(folder, ...words) {
  const identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  return execFileSync("git", [...identity, ...words], { cwd: folder, env, encoding: "utf8", maxBuffer: 2 ** 26 });
}

/** `committed` are the contents of its first commit, by path. */
export function repositoryAt(folder, committed = {}) {
  const repository = {
    folder,
    git: (...words) => gitIn(folder, ...words),
    write(files) {
      for (const [path, contents] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), contents);
      }
    },
    commit(message = "Work") {
      repository.git("add", "--all");
      repository.git("commit", "--quiet", "--allow-empty", "--message", message);
    },
  };
  mkdirSync(folder, { recursive: true });
  repository.git("init", "--quiet", "--initial-branch=main");
  repository.write(committed);
  repository.commit();
  return repository;
}

export async function readBlob(api, askId, hash) {
  const { status, bytes } = await api.get(`/asks/${askId}/blobs/${hash}`);
  assert.equal(status, 200, `the blob ${hash}`);
  return bytes;
}

export async function filesListed(api, askId, block) {
  return JSON.parse(await readBlob(api, askId, block.snapshot.manifest)).files;
}

/** `[old, new]` by path: text as a string, other bytes as a Buffer, and `undefined` where there is no such side. */
export async function filesShown(api, askId, block) {
  const read = async (version) => {
    const bytes = version && (await readBlob(api, askId, version.hash));
    return version?.kind === "text" ? bytes.toString() : bytes;
  };
  const shown = {};
  for (const file of await filesListed(api, askId, block))
    shown[file.path] = [await read(file.old), await read(file.new)];
  return shown;
}
