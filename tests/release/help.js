// What the command offers, read from its help.

function section(help, title) {
  return (
    help
      .match(new RegExp(`^${title}:\\n((?:  .*\\n?)+)`, "m"))?.[1]
      .trimEnd()
      .split("\n") ?? []
  );
}

const listed = (line, label) => line.match(new RegExp(`\\[${label}: (.*?)\\]`))?.[1].split(", ") ?? [];

/** The flags and arguments that the usage line demands. */
export function requiredIn(help) {
  return help.match(/^Usage: (.*)/m)[1].match(/(?<= )(--[\w-]+ )?<\S+>/g) ?? [];
}

/** Every verb under `verb`, each as `{verb, required, positionals, flags}`. `helpOf(verb)` gives a verb's short help. */
export async function describeVerbs(helpOf, verb = []) {
  const help = await helpOf(verb);
  const positionals = section(help, "Arguments").map((line) => ({
    name: line.trim().split(" ")[0],
    values: listed(line, "possible values"),
  }));
  const flags = section(help, "Options").map((line) => {
    const [, spellings, value] = line.match(/^ +(-[\w-]+(?:, --[\w-]+)?)(?: <(\S+)>)?/);
    return {
      spellings: [...spellings.split(", "), ...listed(line, "alias(?:es)?")],
      value,
      values: listed(line, "possible values"),
    };
  });
  const verbs = [{ verb, required: requiredIn(help), positionals, flags }];
  for (const line of section(help, "Commands")) {
    const name = line.trim().split(" ")[0];
    if (name !== "help") verbs.push(...(await describeVerbs(helpOf, [...verb, name])));
  }
  return verbs;
}
