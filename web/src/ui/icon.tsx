/** Strokes on a square of 16. */
const PATHS = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  bars: "M2 14h12M4 11V8M8 11V2.5M12 11V5.5",
  check: "m3 8.5 3.5 3.5L13 4.5",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3",
  down: "m4 6 4 4 4-4",
  download: "M8 2v8M4.5 7 8 10.5 11.5 7M2.5 13.5h11",
  exit: "M6 2.5H2.5v11H6M6.5 8H14M11 5l3 3-3 3",
  flask: "M5.5 2h5M6.5 2v4.5l-4 7.5h11l-4-7.5V2M4.5 10.5h7",
  grid: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  info: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M8 7.5V11M8 5v.1",
  left: "m10 4-4 4 4 4",
  list: "M5.5 4H14M5.5 8H14M5.5 12H14M2.5 4v.1M2.5 8v.1M2.5 12v.1",
  moon: "M13.5 9.5a5.8 5.8 0 1 1-7-7 4.7 4.7 0 0 0 7 7",
  pause: "M5.5 3v10M10.5 3v10",
  play: "M4.5 2.5v11L13 8z",
  plus: "M8 3v10M3 8h10",
  retry: "M13.2 9.5a5.4 5.4 0 1 1-1.2-5.2L13.5 6M13.5 2.5V6H10",
  right: "m6 4 4 4-4 4",
  sliders: "M2 4.5h12M2 11.5h12M10.5 2.5v4M5.5 9.5v4",
  sun: "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5M8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
  timeline: "M2 3.5h7M5 8h9M3.5 12.5H10",
  up: "m4 10 4-4 4 4",
};

export type IconName = keyof typeof PATHS;

/** It only adorns: the words beside it, or its button's label, carry the meaning. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" width="16" height="16" aria-hidden="true">
      <path
        d={PATHS[name]}
        fill="none"
        stroke="currentColor"
        stroke-width="1.5"
        stroke-linecap="round"
        stroke-linejoin="round"
      />
    </svg>
  );
}
