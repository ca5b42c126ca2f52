/** Both the route's path and the page's. */
export function nodePath(name: string): string {
  return `/nodes/${encodeURIComponent(name)}`;
}
