/** An ask may hold 256 KiB of JSON, of which its other fields need a little. */
const JSON_BYTES = 256 * 1024 - 512;

const hunk = (n: number) => `@@ -${n * 20 + 1},8 +${n * 20 + 1},8 @@
 /** Loads batch ${n} for an account. */
 export async function load${n}(id: string): Promise<Row[]> {
-  const rows = await db.query("select * from t${n}", [id]);
-  if (rows.length > ${n}) throw new Error("too many");
+  const rows = await pool.query("select id from t${n}", [id]);
+  if (rows.length >= LIMIT) throw new RangeError("too many");
   for (const row of rows) {
     cache.set(row.id, { ...row, seen: true });
   }
 }
`;

/** TypeScript with many changed words, as large as an ask can carry: one file of half the size, then small ones. */
export function largeDiff(): string {
  let diff = "";
  for (let n = 0, bytes = 0; ; n++) {
    const name = `src/module${n}.ts`;
    const startsFile = n === 0 || (bytes > JSON_BYTES / 2 && n % 10 === 0);
    const next = (startsFile ? `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n` : "") + hunk(n);
    bytes += JSON.stringify(next).length - 2;
    if (bytes > JSON_BYTES) return diff;
    diff += next;
  }
}
