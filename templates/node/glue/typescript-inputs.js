// Lists the files that TypeScript reads for the project in the working directory, and that a copy of the
// project lacks. The arguments are the compiler's package and the copy.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const [compiler, copy] = process.argv.slice(2);
const ts = require(compiler);
const read = new Set();

/** @param {string} file */
function isOutside(file) {
  return path.relative(".", file).split(path.sep)[0] === "..";
}

/** @param {string} file */
function isCopied(file) {
  return !isOutside(file) && fs.existsSync(path.join(copy, path.relative(".", file)));
}

/** @param {string} file */
function readFile(file) {
  const text = ts.sys.readFile(file);
  if (text !== undefined && !file.includes("/node_modules/")) read.add(path.resolve(file));
  return text;
}

/** @param {string} configuration */
function visit(configuration) {
  if (read.has(configuration)) return;
  const system = { ...ts.sys, readFile, onUnRecoverableConfigFileDiagnostic() {} };
  const parsed = ts.getParsedCommandLineOfConfigFile(configuration, { noLib: true }, system);
  if (!parsed) return;
  for (const reference of parsed.projectReferences ?? []) visit(ts.resolveProjectReferencePath(reference));

  const host = ts.createCompilerHost(parsed.options);
  const { getSourceFile } = host;
  host.readFile = readFile;
  /** @type {(file: string, ...more: unknown[]) => unknown} */
  host.getSourceFile = (file, ...more) =>
    file.includes("/node_modules/") ? undefined : getSourceFile(file, ...more);
  // An ignored file is compiled only if another needs it.
  /** @type {(file: string) => boolean} */
  const isRoot = (file) => isCopied(file) || isOutside(file) || /\.d\.[cm]?ts$/.test(file);
  ts.createProgram(parsed.fileNames.filter(isRoot), parsed.options, host);
}

if (ts.createProgram) {
  const configurations = fs.readdirSync(".").filter((name) => /^tsconfig.*\.json$/.test(name));
  for (const name of configurations) visit(path.resolve(name));
}
console.log(JSON.stringify([...read].filter((file) => !isCopied(file))));
