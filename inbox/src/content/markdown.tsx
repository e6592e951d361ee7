import type { Token } from "marked";
import { render } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { classes } from "../lib/text.ts";
import { Boundary, Notice } from "../ui/notice.tsx";
import { lex, toFragment } from "./markdown-html.ts";
import { Snippet } from "./snippet.tsx";

const SNIPPETS_MAX = 100;

export function Prose({ tokens, class: extra }: { tokens: Token[]; class?: string }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const fragment = toFragment(tokens);
    const mounts = [...fragment.querySelectorAll("pre > code")].slice(0, SNIPPETS_MAX).map((code) => {
      const mount = document.createElement("div");
      code.parentElement?.replaceWith(mount);
      render(
        <Snippet code={code.textContent.replace(/\n$/, "")} language={code.className.replace("language-", "")} />,
        mount,
      );
      return mount;
    });
    host.current?.replaceChildren(fragment);
    return () => {
      for (const mount of mounts) render(null, mount);
    };
  }, [tokens]);
  return <div ref={host} class={classes("prose", extra)} />;
}

/** Stands in for content that cannot be drawn. */
export function AsWritten({ text }: { text: string }) {
  return (
    <>
      <Notice>This cannot be drawn, so it is shown as written.</Notice>
      <Snippet code={text} />
    </>
  );
}

interface Props {
  text: string;
  class?: string;
}

function Lexed({ text, class: extra }: Props) {
  return <Prose tokens={useMemo(() => lex(text), [text])} class={extra} />;
}

export function Markdown(props: Props) {
  return (
    <Boundary fallback={<AsWritten text={props.text} />}>
      <Lexed {...props} />
    </Boundary>
  );
}
