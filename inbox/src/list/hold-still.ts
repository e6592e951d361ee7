import { useEffect, useRef } from "preact/hooks";

/** Long enough for the click that follows a touch, and for a second tap. */
export const HOLD_AFTER_TOUCH_MS = 700;

/** Rows hold still from when a pointer or finger is on them until it leaves, or the keyboard takes over. */
export function useHoldStill(hold: () => void, release: () => void) {
  const timer = useRef<ReturnType<typeof setTimeout> | undefined>(undefined);
  useEffect(() => {
    addEventListener("keydown", release, { capture: true });
    return () => {
      removeEventListener("keydown", release, { capture: true });
      release();
    };
  }, [release]);
  const releaseSoon = () => {
    timer.current = setTimeout(release, HOLD_AFTER_TOUCH_MS);
  };
  return {
    onPointerMove: (event: PointerEvent) => event.pointerType !== "touch" && hold(),
    onPointerLeave: (event: PointerEvent) => event.pointerType !== "touch" && release(),
    onTouchStart() {
      clearTimeout(timer.current);
      hold();
    },
    onTouchEnd: releaseSoon,
    onTouchCancel: releaseSoon,
  };
}
