// V8 skims a function when it loads a script, and parses it again at its first call. One in parentheses it
// compiles at once, which saves a hook on the addon a twentieth of its time.

/** @import { Node } from "typescript" */

/** What runs between a hook's import and the end of its first call, by the names that esbuild leaves. */
const FIRST_TO_RUN = `
  absolute addonPaths appendLog bind bundleDir checkPath checkString checkVersion choose commonCalls connect dlopen
  enqueue folder identify inTurn isBundled loadNative numberVariable once onFirstCall open pathOf platformNames
  pureFunctions quietly refuseTruncated setPluginRoot stateCalls threadState vendoredAddon wasmFile wrap
  answerAll answerAsync answerSync callAsync callSync instantiate statValues stepsOf unpackOp
`
  .trim()
  .split(/\s+/);

/**
 * Puts those functions of a strict script in parentheses, with the function expressions inside them.
 * @param {string} code
 */
export async function compileEagerly(code) {
  const { default: ts } = await import("typescript");
  const script = ts.createSourceFile("script.js", code, ts.ScriptTarget.Latest, true);
  let hoisted = "";

  /** @type {(node: Node, isInside: boolean) => string} */
  function print(node, isInside) {
    const isDeclared = ts.isFunctionDeclaration(node) && node.parent === script;
    const name = isDeclared || ts.isVariableDeclaration(node) ? node.name?.getText() : undefined;
    const isEager = isInside || FIRST_TO_RUN.includes(name ?? "");
    let [text, at] = ["", node.pos];
    node.forEachChild((child) => {
      text += code.slice(at, child.pos) + print(child, isEager);
      at = child.end;
    });
    text += code.slice(at, node.end);
    if (!isEager || !isDeclared) return isEager && ts.isFunctionExpression(node) ? `(${text})` : text;
    hoisted += `var ${name} = (${text});`;
    return "";
  }

  const rest = print(script, false);
  return `"use strict"; ${hoisted}${rest}`;
}
