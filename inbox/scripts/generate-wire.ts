// Writes the inbox's wire types from the protocol's OpenAPI document.
import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const SOURCE = new URL("../../crates/protocol/generated/openapi.json", import.meta.url);
export const TARGET = new URL("../src/api/generated/wire.ts", import.meta.url);

/** The generator drops a `$ref` that has properties beside it, but understands the same thing as `allOf`. */
function spellOutExtension(_key: string, schema: Record<string, unknown> | null): unknown {
  if (!schema?.$ref || !schema.properties) return schema;
  const { $ref, ...own } = schema;
  return { allOf: [{ $ref }, own] };
}

export async function wireTypes(): Promise<string> {
  const document = (await readFile(SOURCE, "utf8")).replaceAll("#/components/schemas/", "#/$defs/");
  return compile({ type: "object", $defs: JSON.parse(document, spellOutExtension).components.schemas }, "Wire", {
    bannerComment: "// Generated from crates/protocol by `npm run generate -w inbox`. Do not edit.",
    additionalProperties: false,
    ignoreMinAndMaxItems: true,
    unreachableDefinitions: true,
  });
}

if (import.meta.main) await writeFile(TARGET, await wireTypes());
