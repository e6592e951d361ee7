import { Info, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";

interface NoticeProps {
  tone?: "info" | "warning";
  children: ComponentChildren;
  action?: ComponentChildren;
}

export function Notice({ tone = "info", children, action }: NoticeProps) {
  const Icon = tone === "warning" ? TriangleAlert : Info;
  return (
    <div class={`notice ${tone}`} role={tone === "warning" ? "alert" : "status"}>
      <Icon />
      <div class="notice-text">{children}</div>
      {action}
    </div>
  );
}

interface ButtonProps {
  onClick(): unknown;
  children: ComponentChildren;
  /** For when the words alone do not say what it acts on. */
  label?: string;
}

export function SmallButton({ onClick, children, label }: ButtonProps) {
  return (
    <button type="button" class="button small" aria-label={label} onClick={() => onClick()}>
      {children}
    </button>
  );
}

export const Spinner = () => <div class="spinner" role="status" aria-label="Loading" />;

export function LoadFailure() {
  return (
    <Notice tone="warning" action={<SmallButton onClick={() => location.reload()}>Reload</SmallButton>}>
      This part of the inbox did not load. What you have typed is saved.
    </Notice>
  );
}

/** Shows `fallback` if drawing the children throws, so one bad ask cannot take the page with it. */
export function Boundary({ fallback, children }: { fallback: ComponentChildren; children: ComponentChildren }) {
  const [error] = useErrorBoundary((thrown) => console.error(thrown));
  return <>{error ? fallback : children}</>;
}
