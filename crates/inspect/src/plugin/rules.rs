//! Which files the plugin skips: its built-in patterns, `include` and `ignore`.

use codex_pair_core::state::Project;
use codex_pair_core::sys::path;
use serde::Serialize;
use ts_rs::TS;

use super::glob;
use super::mistake::{Mistake, in_backticks, trim, uncomment, unquote};

pub(crate) const INCLUDE: &str = "include";
pub(crate) const IGNORE: &str = "ignore";

/// Looked for anywhere in the whole path, in lower case.
const BUILT_IN: &str = "/node_modules/ /dist/ /.git/ yarn.lock package-lock.json pnpm-lock.yaml go.sum \
    .png .jpg .jpeg .gif .svg .ico .woff .ttf .otf .eot .pdf .zip .tar .gz .snap .map .min.js .min.css .lock";

/// Why edits of a file are not reviewed.
#[derive(Debug, Serialize, TS)]
#[serde(tag = "by", rename_all = "camelCase")]
pub(crate) enum Exclusion {
    /// The one kind that leaves no entry in the log.
    BuiltIn {
        pattern: &'static str,
    },
    NotIncluded,
    Rule {
        list: &'static str,
        line: usize,
        rule: String,
    },
    /// A rule that makes the hook throw.
    Invalid {
        list: &'static str,
        line: usize,
        rule: String,
    },
}

struct Rule {
    list: &'static str,
    line: usize,
    text: String,
}

impl Rule {
    fn is_negated(&self) -> bool {
        self.text.starts_with('!')
    }

    fn pattern(&self) -> &str {
        self.text.strip_prefix('!').unwrap_or(&self.text)
    }

    fn exclusion(&self) -> Exclusion {
        Exclusion::Rule { list: self.list, line: self.line, rule: self.text.clone() }
    }
}

/// The first built-in pattern that `path` contains.
pub(crate) fn built_in(path: &str) -> Option<&'static str> {
    let lower = path.to_lowercase();
    BUILT_IN.split(' ').find(|pattern| lower.contains(pattern))
}

/// What the plugin would skip an edit of `file` for, if anything.
pub(crate) async fn exclusion(project: &Project<'_>, file: &str) -> Option<Exclusion> {
    if let Some(pattern) = built_in(file) {
        return Some(Exclusion::BuiltIn { pattern });
    }
    // The plugin cuts the project off only before a `/`, so on Windows rules meet the whole path.
    let inside = path::parent(&project.root).and_then(|top| file.strip_prefix(top)?.strip_prefix('/'));
    let (include, ignore) = (read(project, INCLUDE).await, read(project, IGNORE).await);
    apply(&parse(INCLUDE, &include), &parse(IGNORE, &ignore), inside.unwrap_or(file))
}

fn apply(include: &[Rule], ignore: &[Rule], file: &str) -> Option<Exclusion> {
    let matches = |rule: &&Rule| glob::compile(rule.pattern()).is_some_and(|regex| regex.is_match(file));
    let invalid = |rules: &[Rule]| {
        let Rule { list, line, text } = rules.iter().find(|rule| glob::compile(rule.pattern()).is_none())?;
        Some(Exclusion::Invalid { list, line: *line, rule: text.clone() })
    };
    // In each list the last match decides. An `include` of nothing but `!` rules lets the rest through.
    invalid(include).or_else(|| match include.iter().rfind(matches) {
        Some(rule) if rule.is_negated() => Some(rule.exclusion()),
        None if !include.iter().all(Rule::is_negated) => Some(Exclusion::NotIncluded),
        _ => invalid(ignore)
            .or_else(|| ignore.iter().rfind(matches).filter(|rule| !rule.is_negated()).map(Rule::exclusion)),
    })
}

async fn read(project: &Project<'_>, list: &str) -> Vec<u8> {
    project.io.log_err(project.io.read(&project.path(&[list])).await).flatten().unwrap_or_default()
}

fn parse(list: &'static str, bytes: &[u8]) -> Vec<Rule> {
    let text = String::from_utf8_lossy(bytes);
    let lines = (1..).zip(text.split('\n').map(trim));
    let rules = lines.filter(|(_, text)| !matches!(*text, "" | "!") && !text.starts_with('#'));
    rules.map(|(line, text)| Rule { list, line, text: text.to_owned() }).collect()
}

/// The rules in the content of `list` that cannot match what was meant.
pub(crate) fn mistakes(list: &'static str, bytes: &[u8]) -> Vec<Mistake> {
    match Mistake::in_encoding(bytes, "none of its rules matches") {
        Some(mistake) => vec![mistake],
        None => parse(list, bytes).iter().filter_map(mistake).collect(),
    }
}

fn mistake(rule: &Rule) -> Option<Mistake> {
    let (pattern, shown) = (rule.pattern(), in_backticks(&rule.text));
    if glob::compile(pattern).is_none() {
        let cause = format!("{shown} has a `[…]` that is not valid, so the hook fails on every edit.");
        let cure = if pattern.contains(r"\]") {
            format!("Write {}: a backslash does not escape.", in_backticks(&without_backslashes(&rule.text)))
        } else {
            "Write each range from low to high, as in `[a-z]`.".to_owned()
        };
        return Some(Mistake::new(rule.line, cause, cure));
    }
    let bare = unquote(uncomment(pattern));
    let why = if uncomment(pattern) != trim(pattern) {
        "a comment needs a line of its own"
    } else if bare != trim(pattern) {
        "the quotes count as part of the name"
    } else if alternatives(pattern).is_some() {
        "patterns do not know `{a,b}`"
    } else if pattern.starts_with("./") {
        "paths do not start with `./`"
    } else if pattern.contains("[!") {
        "`[!…]` does not negate"
    } else if has_backslash(pattern) {
        "a backslash neither separates folders nor escapes"
    } else {
        return None;
    };
    let mut meant = bare.replace("[!", "[^");
    if has_backslash(&meant) {
        meant = without_backslashes(&meant);
    }
    let meant = meant.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(&meant);
    let sign = if rule.is_negated() { "!" } else { "" };
    let spellings: Vec<_> =
        expand(meant).iter().map(|meant| in_backticks(&format!("{sign}{meant}"))).collect();
    let how = if spellings.len() > 1 { " one rule a line:" } else { "" };
    let cause = format!("{shown} does not match what it seems to: {why}.");
    Some(Mistake::new(rule.line, cause, format!("Write{how} {}.", spellings.join(", "))))
}

fn without_backslashes(pattern: &str) -> String {
    pattern.replace(r"\[", "[[]").replace(r"\]", "]").replace(r"\ ", " ").replace('\\', "/")
}

/// Whether it has one outside `[…]`. Inside, a backslash does escape.
fn has_backslash(pattern: &str) -> bool {
    pattern.split(']').any(|part| part.split('[').next().is_some_and(|outside| outside.contains('\\')))
}

/// The text before, in and after the first innermost `{a,b}`.
fn alternatives(pattern: &str) -> Option<(&str, &str, &str)> {
    let mut start = 0;
    pattern.match_indices('}').find_map(|(close, _)| {
        let from = std::mem::replace(&mut start, close);
        let open = from + pattern[from..close].rfind('{')?;
        let inside = &pattern[open + 1..close];
        inside.contains(',').then(|| (&pattern[..open], inside, &pattern[close + 1..]))
    })
}

/// The patterns that a shell would make of `pattern`. Braces stay where they would make too many.
fn expand(pattern: &str) -> Vec<String> {
    const MOST: usize = 32;
    let mut patterns = vec![pattern.to_owned()];
    while let Some(at) = patterns.iter().position(|pattern| alternatives(pattern).is_some())
        && let Some((before, inside, after)) = alternatives(&patterns[at])
        && patterns.len() + inside.matches(',').count() <= MOST
    {
        let each: Vec<_> = inside.split(',').map(|one| format!("{before}{}{after}", one.trim())).collect();
        patterns.splice(at..=at, each);
    }
    patterns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_match_of_each_list_decides() {
        let line = |include: &str, ignore: &str| match apply(
            &parse(INCLUDE, include.as_bytes()),
            &parse(IGNORE, ignore.as_bytes()),
            "src/a.ts",
        ) {
            Some(Exclusion::Rule { list, line, .. }) => format!("{list}:{line}"),
            other => format!("{other:?}"),
        };
        assert_eq!(line("", "\u{feff}# all\r\n\r\n*.ts\r\n"), "ignore:3");
        assert_eq!(line("", "*.ts\n!src/"), "None");
        assert_eq!(line("lib/", ""), "Some(NotIncluded)");
        assert_eq!(line("src/\n!a.ts", ""), "include:2");
        assert_eq!(line("!a.ts\nsrc/", "src"), "ignore:1");
        assert_eq!(line("!lib/", ""), "None");
        assert_eq!(line("!src/", "!a.ts"), "include:1");
    }
}
