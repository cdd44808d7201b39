// Imports run one way: down the layers of the core and of `js/`, and never in a circle.

import assert from "node:assert/strict";
import { join, posix } from "node:path";
import { test } from "node:test";
import { ENTRY_POINTS } from "../scripts/lib/manifest.js";
import { filesIn, ROOT, read } from "./support/files.js";

const LAYERS = ["sys", "format", "owner", "lock", "fs", "store", "state"];

/** The full paths that a `use` tree names. */
function expand(tree) {
  const [group, prefix, list] = /([\w:]*)\{([^{}]*)\}/.exec(tree) ?? [];
  if (!group) return tree.split(",").map((path) => path.trim().split("::"));
  const members = list.split(",").filter((member) => member.trim());
  return expand(tree.replace(group, members.map((member) => prefix + member.trim()).join(",")));
}

/** Each module of a crate, as a path, with the modules that it imports. */
function rustImports(crate) {
  const folder = join(ROOT, "crates", crate, "src");
  const moduleOf = (file) => file.replace(/(^lib|\/mod)?\.rs$/, "");
  const modules = filesIn(folder).map(moduleOf);
  const graph = new Map();
  for (const file of filesIn(folder)) {
    const source = read(join(folder, file)).split("#[cfg(test)]")[0];
    const paths = [...source.matchAll(/\buse ((?:crate|super|self)::[^;]*);/g)].flatMap(([, tree]) =>
      expand(tree),
    );
    const imported = paths.map(([root, ...names]) => {
      let path = posix.join(
        { crate: ".", self: moduleOf(file), super: `${moduleOf(file)}/..` }[root],
        ...names,
      );
      while (path !== "." && !modules.includes(path)) path = posix.dirname(path);
      return path;
    });
    graph.set(moduleOf(file), imported);
  }
  return graph;
}

function assertNoCircle(graph) {
  const done = new Set();
  const visit = (node, trail) => {
    assert.ok(!trail.includes(node), [...trail, node].join(" imports "));
    if (!done.has(node)) for (const next of graph.get(node) ?? []) visit(next, [...trail, node]);
    done.add(node);
  };
  for (const node of graph.keys()) visit(node, []);
}

test("no module of the core imports from a layer above its own", () => {
  const height = (module) => LAYERS.indexOf(module.split("/")[0]);
  const modules = [...rustImports("core")].filter(([module]) => height(module) >= 0);
  assert.equal(new Set(modules.map(([module]) => height(module))).size, LAYERS.length);
  for (const [module, imported] of modules) {
    assert.deepEqual(
      imported.filter((other) => height(other) > height(module)),
      [],
      module,
    );
  }
});

for (const crate of ["core", "inspect", "calls"]) {
  test(`no modules of crates/${crate} import each other`, () => assertNoCircle(rustImports(crate)));
}

/** Each file of `js/`, with the imports in it that match `pattern`. */
function javaScriptImports(pattern) {
  const folder = join(ROOT, "js");
  const importsOf = (file) =>
    [...read(join(folder, file)).matchAll(pattern)].map(([, path]) => posix.join(file, "..", path));
  return new Map(filesIn(folder).map((file) => [file, importsOf(file)]));
}

const CODE_IMPORT = / from "(\.[^"]+)";$/gm;

test("no JavaScript modules import each other", () => assertNoCircle(javaScriptImports(CODE_IMPORT)));

test("no JavaScript module imports from a layer above its own", () => {
  const others = ENTRY_POINTS.filter((name) => name !== "lock");
  const layers = [["support"], ["backend"], ["lock"], others, ["cli"]];
  const height = (file) => layers.findIndex((names) => names.includes(file.split(/[/.]/)[0]));
  for (const [file, imported] of javaScriptImports(/(?: from |import\()"(\.[^"]+)"/g)) {
    if (file.startsWith("generated/") || file === "build.d.ts") continue;
    assert.notEqual(height(file), -1, `${file} belongs to no layer`);
    assert.deepEqual(
      imported.filter((other) => height(other) > height(file)),
      [],
      file,
    );
  }
});
