import assert from "node:assert/strict";
import { test } from "node:test";
import { isStrykerInvocation } from "codex-pair-state/hooks";
import fc from "fast-check";

const WRAPPER = "tools/csharp-stryker-net-wrapper.sh";
const lines = (strings, ...values) =>
  String.raw(strings, ...values)
    .trim()
    .split(/\n\s*/)
    .map((line) => line.replaceAll("⏎", "\n"));

/** For each kind: the commands that run Stryker, and those that do not. ⏎ is a newline. */
const KINDS = {
  separators: [
    [";", "&&", "||", "|", "|&", "&", "\n", "\r\n", "&&\n"].map((between) => `cd x${between}dotnet stryker`),
    lines`echo ';' dotnet stryker
      echo \; dotnet stryker
      echo "a && dotnet stryker"
      dotnet;stryker
      echo \⏎ dotnet stryker`,
  ],
  "brackets and keywords": [
    lines`(dotnet stryker)
      ((cd x; dotnet stryker) | tee log)
      { dotnet stryker; }
      !(dotnet stryker)
      time -p { dotnet stryker; }
      if ! dotnet stryker; then :; fi
      if a; then b; else dotnet stryker; fi
      for p do dotnet stryker; done
      for ((i = 0; i < 1 << 2; i++))⏎do dotnet stryker; done
      case $1 in a) b;; (c|d) dotnet stryker;; esac
      function f { dotnet stryker; }; f`,
    lines`for tool in dotnet stryker; do echo $tool; done
      echo then dotnet stryker
      'if' dotnet stryker
      echo $(case $1 in a) b;; dotnet-stryker) c⏎esac) dotnet stryker
      [[ -n $a && dotnet-stryker =~ (a|dotnet-stryker) ]]
      tools=(dotnet stryker⏎dotnet-stryker)
      ls !(x) dotnet stryker
      dotnet-stryker() { :; }`,
  ],
  substitutions: [
    [
      "echo `dotnet stryker`",
      'echo "`echo \\`dotnet stryker\\``"',
      `echo "\${out:-$(dotnet stryker)}"`,
      'out="$(cd ")"; dotnet stryker)"',
      "diff <(dotnet stryker) old",
      "echo $((1 << 2))\ndotnet stryker",
    ],
    [
      "echo '$(dotnet stryker)'",
      'echo "\\`dotnet stryker\\`"',
      "echo $(date) dotnet stryker",
      `echo \${x:-; dotnet stryker}`,
    ],
  ],
  "assignments and redirections": [
    lines`FOO=1 dotnet stryker
      A="a b" B+=$(c d) dotnet stryker
      >log 2>&1 dotnet stryker
      dotnet 2>/dev/null stryker&>log`,
    lines`TOOL=dotnet stryker
      'A=1' dotnet stryker
      echo >&2 dotnet stryker
      echo x &>dotnet-stryker
      >dotnet-stryker`,
  ],
  prefixes: [
    lines`env -i -u HOME A=1 dotnet stryker
      sudo -Eu build --group ci nohup nice -n 5 dotnet stryker
      timeout -s KILL 10m /usr/bin/time -v dotnet stryker
      exec -a name command -- dotnet stryker
      ls | xargs -n1 -I {} dotnet stryker -p {}
      find . -exec echo {} \; -execdir dotnet stryker \;
      $SUDO dotnet stryker`,
    lines`command -v dotnet-stryker
      sudo -u dotnet stryker
      env echo dotnet stryker
      timeout 5 grep dotnet stryker
      find . -name dotnet-stryker -exec ls {} +`,
  ],
  "scripts within scripts": [
    lines`bash -euo pipefail -c 'cd x && dotnet stryker'
      sh -lc "eval 'dotnet stryker'"
      eval dotnet stryker
      env -S 'dotnet stryker'
      flock lock -c 'dotnet stryker'
      trap 'dotnet stryker' EXIT
      cmd.exe /c dotnet stryker
      pwsh -NoProfile -Command "dotnet stryker"
      bash <<< 'dotnet stryker'
      echo 'dotnet stryker' |⏎sh -s x
      printf 'cd x\ndotnet stryker\n' | sh`,
    lines`bash -c 'echo dotnet stryker'
      bash -c 'echo $0' dotnet-stryker
      bash other.sh dotnet stryker
      echo 'dotnet stryker' | grep x; sh
      python -c 'dotnet-stryker'`,
  ],
  "paths and spellings": [
    lines`/usr/share/dotnet/dotnet stryker
      "$HOME"/.dotnet/tools/dotnet-stryker
      'C:\Program Files\dotnet\DOTNET.EXE' stryker
      dotnet tool run dotnet-stryker
      dnx dotnet-stryker@4.8.0
      dotnet out/Stryker.CLI.dll
      dotnet --roll-forward Major stryker
      $(which dotnet) stryker
      "dotnet" 'stry'k\er
      dot\⏎net \⏎ $'\x73tryker'`,
    lines`dotnet test --filter stryker
      dotnet tool install dotnet-stryker
      dotnet strykers
      mydotnet stryker
      dotnet-stryker/build.sh
      "dotnet stryker"`,
  ],
  comments: [
    ["# it's slow\ndotnet stryker", "echo a#b $#; dotnet stryker"],
    ["# dotnet stryker", "ls # it's; dotnet stryker"],
  ],
  "here-documents": [
    lines`cat <<EOF⏎it's⏎EOF⏎dotnet stryker
      cat <<EOF; dotnet stryker⏎EOF
      cat <<EOF⏎$(dotnet stryker)⏎EOF
      sudo bash <<'EOF'⏎dotnet stryker⏎EOF
      cat <<EOF | sh⏎dotnet stryker⏎EOF`,
    [
      "cat <<EOF >notes.md\nEOF.\ndotnet stryker\nEOF",
      "cat <<EOF\r\ndotnet stryker\r\nEOF\r\n",
      "cat <<-'E F'\n\t$(dotnet stryker)\n\tE F",
      "cat <<A <<\\B\ndotnet stryker\nA\n`dotnet stryker`\nB",
      `git commit -m "$(cat <<'EOF'\ndotnet stryker :) it's "fine\nEOF\n)"`,
    ],
  ],
  "the wrapper script": [
    ["", "bash ", "sh -x ", ". ", "source ", "bash < "]
      .map((before) => before + WRAPPER)
      .concat("csharp_stryker_net_wrapper", `cat ${WRAPPER} | bash`),
    ["cat ", "vim ", "chmod +x ", "bash -n ", "echo > "]
      .map((before) => before + WRAPPER)
      .concat(`${WRAPPER}.bak`),
  ],
  "a command that cannot be parsed": [
    lines`echo 'dotnet stryker
      echo "$(cat ${WRAPPER}
      echo dotnet-stryker )
      cat <<EOF⏎dotnet stryker`,
    ["echo 'oops", "echo 'mydotnet stryker", "echo 'dotnet strykers"],
  ],
};

for (const [kind, [runs, mentions]] of Object.entries(KINDS)) {
  test(`isStrykerInvocation: ${kind}`, () => {
    assert.deepEqual(runs.filter(isStrykerInvocation), runs);
    assert.deepEqual(mentions.filter(isStrykerInvocation), []);
  });
}

test("no command is no invocation, and another type is an error", () => {
  assert.deepEqual(["", null, undefined].map(isStrykerInvocation), [false, false, false]);
  assert.throws(() => isStrykerInvocation(["dotnet"]), { name: "TypeError", message: /^command must be/ });
});

test("nesting is read to 100 levels, and past that a mention counts", () => {
  const nested = (depth) => `${"( ".repeat(depth)}echo dotnet stryker${" )".repeat(depth)}`;
  assert.deepEqual([nested(100), nested(101)].map(isStrykerInvocation), [false, true]);
  for (const opener of ["(", "$(", '"$(', "${", "a=(", "[[ (", "eval ", "case x in x) ", "find -exec "]) {
    const deep = opener.repeat(50_000);
    assert.deepEqual(
      [`${deep} ls`, `${deep} dotnet stryker`].map(isStrykerInvocation),
      [false, true],
      opener,
    );
  }
});

test("any text is data inside single quotes, and hides no run on the line before", () => {
  const pieces = [..."'\"`\\$(){};&|<>#\n\0 é", "<<", "[[ ", "case ", "eval ", "$'\\", "dotnet stryker"];
  const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(""));
  const holds = (text) =>
    !isStrykerInvocation(`echo '${text.replaceAll("'", "'\\''")}'`) &&
    isStrykerInvocation(`dotnet stryker\n${text}`) &&
    !isStrykerInvocation(text.replaceAll("stryker", "test"));
  fc.assert(fc.property(noise, holds), { seed: 1, numRuns: 2000 });
});
