// Usage: node bundle.js OUTPUT
// Bundles the dashboard, and writes its files as the entries of a C++ array of api::WebAsset.

import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

/** @typedef {{name: string, bytes: Buffer}} Asset */

const MOST_COMPRESSED_BYTES = 150 * 1024;
const BYTES_IN_A_LINE = 1024;

/** @type {Record<string, string>} */
const MEDIA_TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const source = path.join(path.dirname(fileURLToPath(import.meta.url)), "../src");

// The build installs the packages in its own folder, and runs this there.
const requireHere = createRequire(path.resolve("package.json"));
/** @type {{dependencies: Record<string, string>}} */
const { dependencies } = requireHere("./package.json");
/** @type {typeof import("esbuild")} */
const esbuild = requireHere("esbuild");

/** @returns {Asset[]} Files whose names change with their content. */
function bundle() {
  const { outputFiles } = esbuild.buildSync({
    entryPoints: [path.join(source, "main.tsx"), path.join(source, "icon.svg")],
    entryNames: "[name]-[hash]",
    loader: { ".svg": "copy" },
    // An alias is looked up from here. Otherwise any node_modules above the source would come first.
    alias: Object.fromEntries(Object.keys(dependencies).map((name) => [name, name])),
    target: ["chrome111", "firefox121", "safari17"],
    bundle: true,
    format: "esm",
    minify: true,
    outdir: "assets",
    write: false,
  });
  return outputFiles.map((file) => ({
    name: path.basename(file.path),
    bytes: Buffer.from(file.contents),
  }));
}

/**
 * @param {Asset[]} assets
 * @returns {Asset}
 */
function pageFor(assets) {
  let page = readFileSync(path.join(source, "index.html"), "utf8");
  for (const { name } of assets) {
    page = page.replace(`/ui/assets/${name.replace(/-\w+\./, ".")}`, `/ui/assets/${name}`);
  }
  return { name: "index.html", bytes: Buffer.from(page) };
}

/** @param {Buffer} bytes */
function asStringView(bytes) {
  const lines = [];
  for (let at = 0; at < bytes.length; at += BYTES_IN_A_LINE) {
    const hex = bytes.toString("hex", at, at + BYTES_IN_A_LINE);
    lines.push(`"${hex.replace(/../g, "\\x$&")}"`);
  }
  return `{${lines.join("\n")}, ${bytes.length}}`;
}

const linked = bundle();
const assets = [pageFor(linked), ...linked].map((asset) => ({
  ...asset,
  gzipped: gzipSync(asset.bytes, { level: 9 }),
}));

const size = assets.reduce((sum, asset) => sum + asset.gzipped.length, 0);
process.stdout.write(`The dashboard takes ${(size / 1024).toFixed(1)} KiB compressed\n`);
if (size > MOST_COMPRESSED_BYTES) {
  throw new Error(`the dashboard may take ${MOST_COMPRESSED_BYTES / 1024} KiB compressed`);
}

const entries = assets.map(({ name, bytes, gzipped }) => {
  const type = MEDIA_TYPES[path.extname(name)];
  return `WebAsset{"${name}", "${type}", ${asStringView(bytes)}, ${asStringView(gzipped)}},\n`;
});
writeFileSync(process.argv[2] ?? "web_assets.inc", entries.join(""));
