export function Logo() {
  return (
    <span class="logo">
      <svg viewBox="0 0 24 24" width="22" height="22" aria-hidden="true">
        <g fill="var(--series-0)">
          <rect x="2" y="2" width="9" height="9" rx="2.5" />
          <rect x="13" y="2" width="9" height="9" rx="2.5" />
          <rect x="2" y="13" width="9" height="9" rx="2.5" />
        </g>
        <circle cx="17.5" cy="17.5" r="4.5" fill="var(--series-1)" />
      </svg>
      corq
    </span>
  );
}
