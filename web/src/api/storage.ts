/** A browser may block its storage, or have it full. Then a value lasts as long as the page. */
type Area = "localStorage" | "sessionStorage";

export function stored(area: Area, name: string): string | null {
  try {
    return window[area].getItem(name);
  } catch {
    return null;
  }
}

/** Null removes the value. */
export function store(area: Area, name: string, value: string | null): void {
  try {
    if (value === null) {
      window[area].removeItem(name);
    } else {
      window[area].setItem(name, value);
    }
  } catch {
    // The caller has its own copy.
  }
}
