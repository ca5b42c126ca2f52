import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";

import type { Tone } from "./colors";

interface PageProps {
  title: string;
  /** Stands beside the title, such as a state. */
  badge?: ComponentChildren;
  subtitle?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ title, badge, subtitle, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · corq`;
  }, [title]);
  return (
    <div class="page">
      <div class="page-head">
        <div>
          <div class="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {subtitle && <p class="muted wrap">{subtitle}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  title?: string;
  actions?: ComponentChildren;
  /** Without padding, for a table. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Card({ title, actions, flush = false, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      {(title ?? actions) && (
        <header>
          {title && <h2 class="wrap">{title}</h2>}
          {actions && <div class={title ? "row" : "row grow"}>{actions}</div>}
        </header>
      )}
      <div class={flush ? undefined : "card-body"}>{children}</div>
    </section>
  );
}

export function Tiles({ children }: { children: ComponentChildren }) {
  return <dl class="tiles">{children}</dl>;
}

interface TileProps {
  label: string;
  value: ComponentChildren;
  tone?: Tone;
  /** A line or a meter under the value. */
  children?: ComponentChildren;
}

/** One headline figure, inside `Tiles`. */
export function Tile({ label, value, tone, children }: TileProps) {
  return (
    <div class="card tile" data-tone={tone}>
      <dt>{label}</dt>
      <dd class="tile-value">{value}</dd>
      {children && <dd class="muted small">{children}</dd>}
    </div>
  );
}

export function Facts({ children }: { children: ComponentChildren }) {
  return <dl class="facts">{children}</dl>;
}

/** One line of `Facts`, which is left out if it has no value. */
export function Fact({ label, children }: { label: string; children: ComponentChildren }) {
  if (children == null || children === false || children === "") {
    return null;
  }
  return (
    <>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </>
  );
}

export interface Tab {
  label: ComponentChildren;
  href: string;
  isCurrent: boolean;
}

/** Each tab has an address of its own. */
export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.href} href={tab.href} aria-current={tab.isCurrent ? "page" : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}
