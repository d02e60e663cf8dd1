// Bundles the console: `node build.mjs OUTDIR` writes the files that the executable embeds, each
// also compressed, so that the server never compresses anything.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const [outdir] = process.argv.slice(2);
if (!outdir) {
  console.error("usage: node build.mjs OUTDIR");
  process.exit(2);
}

const source = (name) => fileURLToPath(new URL(`src/${name}`, import.meta.url));

async function emit(name, contents) {
  await writeFile(join(outdir, name), contents);
  await writeFile(join(outdir, `${name}.gz`), gzipSync(contents, { level: 9 }));
}

const bundle = await build({
  entryPoints: { console: source("main.tsx") },
  outdir,
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  charset: "utf8",
  target: ["chrome109", "firefox115", "safari16"],
}).catch(() => process.exit(1)); // esbuild has printed why.

await mkdir(outdir, { recursive: true });
for (const file of bundle.outputFiles) {
  await emit(basename(file.path), file.contents);
}
for (const name of ["index.html", "icon.svg"]) {
  await emit(name, await readFile(source(name)));
}
