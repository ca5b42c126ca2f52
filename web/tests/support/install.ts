import { chmodSync, cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

/** Copies the build to where the servers' user can read it, which a checkout need not be. */
export default function install() {
  const build = process.env.CORQ_BUILD ?? path.resolve(import.meta.dirname, "../../../build");
  const folder = mkdtempSync(path.join(tmpdir(), "corq-web-"));
  chmodSync(folder, 0o755);
  cpSync(path.join(build, "corq"), path.join(folder, "corq"));
  if (existsSync(path.join(build, "stand-in"))) {
    cpSync(path.join(build, "stand-in"), path.join(folder, "stand-in"), { recursive: true });
  }
  process.env.CORQ_INSTALLED = folder;
  return () => rmSync(folder, { recursive: true });
}
