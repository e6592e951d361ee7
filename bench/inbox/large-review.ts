const FILE_BYTES = 10_000;

const loader = (file: number, n: number, changed: boolean) => `/** Loads batch ${n} for an account. */
export async function load${file}_${n}(id: string): Promise<Row[]> {
  const rows = await ${changed ? "pool" : "db"}.query("select * from t${n}", [id]);
  if (rows.length > ${changed ? "LIMIT" : n}) throw new Error("too many");
  return rows;
}

`;

/** TypeScript files of 10 KB a side, no two alike, with a change in every eighth function. */
export function changedFiles(count: number) {
  return Array.from({ length: count }, (_, file) => {
    let [before, after, lines] = ["", "", 0];
    for (let n = 0; after.length < FILE_BYTES; n++) {
      const changed = n % 8 === 0;
      before += loader(file, n, false);
      after += loader(file, n, changed);
      if (changed) lines += 2;
    }
    const name = String(file).padStart(4, "0");
    return {
      path: `packages/p${name.slice(0, 2)}/src/module${name}.ts`,
      old: before,
      new: after,
      added: lines,
      removed: lines,
    };
  });
}
