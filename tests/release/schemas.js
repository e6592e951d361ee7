// Whether a JSON Schema still keeps the promises of an earlier one.

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
const RESTRICTIONS = ["pattern", "format", "multipleOf", "uniqueItems", "not", "allOf"];

const valuesOf = (schema) => schema.enum ?? ("const" in schema ? [schema.const] : undefined);
const missing = (wanted = [], present = []) => wanted.filter((item) => !present.includes(item));

/** The shapes that a schema allows, with its references followed and its alternatives multiplied out. */
function shapesOf(schema, components) {
  const { $ref, oneOf, anyOf, ...common } = schema;
  const alternatives = $ref ? [components[$ref.split("/").at(-1)]] : (oneOf ?? anyOf);
  if (!alternatives) return [common.type].flat().map((type) => ({ ...common, type }));
  return alternatives
    .flatMap((alternative) => shapesOf(alternative, components))
    .map((shape) => ({
      ...common,
      ...shape,
      properties: { ...common.properties, ...shape.properties },
      required: [...(common.required ?? []), ...(shape.required ?? [])],
    }));
}

/**
 * Lists what `current` has lost of `released`. Neither side may lose a field, a value or a type. An "input" may not
 * become stricter, and an "output" may not make optional what was always there. Additions are no loss.
 */
export function losses(direction, released, current, components = { released: {}, current: {} }) {
  function compare(path, before, after) {
    if (!after) return [`${path} is gone`];
    const candidates = shapesOf(after, components.current);
    const split = (shape) => valuesOf(shape)?.map((value) => ({ ...shape, enum: [value] })) ?? [shape];
    return shapesOf(before, components.released)
      .flatMap(split)
      .flatMap((shape) => {
        const fits = candidates.map((candidate) => compareShapes(path, shape, candidate));
        return fits.toSorted((a, b) => a.length - b.length)[0];
      });
  }

  function compareShapes(path, before, after) {
    const widened = direction === "input" && (!after.type || (before.type === "integer" && after.type === "number"));
    if (before.type !== after.type && !widened) return [`${path} is no longer of type ${before.type}`];
    const found = missing(valuesOf(before), valuesOf(after) ?? valuesOf(before)).map((value) => `lost ${value}`);
    if (direction === "input") found.push(...tightenings(before, after));
    else found.push(...missing(before.required, after.required).map((name) => `may now lack ${name}`));
    return [
      ...found.map((loss) => `${path} ${loss}`),
      ...(before.items ? compare(`${path}[]`, before.items, after.items) : []),
      ...Object.entries(before.properties ?? {}).flatMap(([name, field]) =>
        compare(`${path}.${name}`, field, after.properties?.[name]),
      ),
    ];
  }

  return compare(direction, released, current);
}

function tightenings(before, after) {
  const changed = (key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]);
  const stricter = [
    ...LOWER_BOUNDS.filter((key) => after[key] > (before[key] ?? Number.NEGATIVE_INFINITY)),
    ...UPPER_BOUNDS.filter((key) => after[key] < (before[key] ?? Number.POSITIVE_INFINITY)),
    ...RESTRICTIONS.filter((key) => key in after && changed(key)),
  ];
  if (valuesOf(after) && !valuesOf(before)) stricter.push("enum");
  if (after.additionalProperties === false && changed("additionalProperties")) stricter.push("additionalProperties");
  return [
    ...stricter.map((key) => `has a stricter ${key}`),
    ...missing(after.required, before.required).map((name) => `now requires ${name}`),
    ...("default" in before && changed("default") ? ["has another default"] : []),
  ];
}
