import { effect, signal } from "@preact/signals";

import { store, stored } from "../api/storage";

type Theme = "light" | "dark";

const STORED_KEY = "corq.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function systemTheme(): Theme {
  return prefersDark.matches ? "dark" : "light";
}

function chosenTheme(): Theme {
  const chosen = stored("localStorage", STORED_KEY);
  return chosen === "light" || chosen === "dark" ? chosen : systemTheme();
}

export const theme = signal(chosenTheme());

/** Choosing the system's theme again goes back to following the system. */
export function toggleTheme(): void {
  const other = theme.value === "dark" ? "light" : "dark";
  store("localStorage", STORED_KEY, other === systemTheme() ? null : other);
  theme.value = other;
}

/** The present value of a colour such as `var(--accent)`, for a canvas. */
export function resolveColor(color: string): string {
  const name = /^var\((--[\w-]+)\)$/.exec(color)?.[1];
  return name ? getComputedStyle(document.documentElement).getPropertyValue(name).trim() : color;
}

prefersDark.addEventListener("change", () => {
  theme.value = chosenTheme();
});

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
