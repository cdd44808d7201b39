//! The front matter of `context.md`.
//!
//! It has two readers. The watch hook allows quotes and comments, and takes the last line of a key.
//! The stop gate allows neither, and takes the first.

use std::collections::BTreeMap;

use codex_pair_core::format::text;
use codex_pair_core::state::Project;
use codex_pair_core::state::layout::CONTEXT;

use super::mistake::{Mistake, in_backticks, trim, uncomment, unquote};

const FENCE: &str = "---";
const DEFAULT_DEBOUNCE_MS: f64 = 15_000.0;
const HIDDEN: &str = "the plugin reads none of the settings";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Model,
    Millis,
    MillisOrZero,
    Bytes,
    Threshold,
    Gate,
    /// A newer setting, whose values are the plugin's to check.
    Unchecked,
}

const KEYS: [(&str, Kind); 12] = [
    ("model", Kind::Model),
    ("fallbackModel", Kind::Model),
    ("timeoutMs", Kind::Millis),
    ("maxFileBytes", Kind::Bytes),
    ("surfaceThreshold", Kind::Threshold),
    ("debounceMs", Kind::MillisOrZero),
    ("debounceMaxMs", Kind::Millis),
    ("blockOn", Kind::Gate),
    ("reviewer", Kind::Unchecked),
    ("reasoningEffort", Kind::Unchecked),
    ("catchUpOnStop", Kind::Unchecked),
    ("broker", Kind::Unchecked),
];

async fn read(project: &Project<'_>) -> String {
    let bytes = project.io.log_err(project.io.read(&project.path(CONTEXT)).await).flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

/// The longest that an edit may be meant to wait. Any line that could set it counts, so that we err towards waiting.
pub(crate) async fn longest_debounce_ms(project: &Project<'_>) -> f64 {
    let value = |line: &str| {
        number(unquote(uncomment(line.split_once(':').filter(|(key, _)| trim(key) == "debounceMs")?.1)))
    };
    read(project).await.lines().filter_map(value).fold(DEFAULT_DEBOUNCE_MS, f64::max)
}

/// Whether high concerns keep the agent from ending its turn.
pub(crate) async fn is_gate_on(project: &Project<'_>) -> bool {
    gate_value(&read(project).await) == Some("HIGH")
}

fn gate_value(text: &str) -> Option<&str> {
    let block = text.strip_prefix("---\n").or_else(|| text.strip_prefix("---\r\n"))?.split_once("\n---")?.0;
    let mut rest = block;
    block.split_inclusive('\n').find_map(|line| {
        let from_here = rest;
        rest = &rest[line.len()..];
        // The value may stand on a later line.
        let after_key = trim(line).starts_with("blockOn:").then(|| from_here.split_once(':'))??.1;
        trim(after_key).lines().next().map(trim).filter(|value| !value.contains(char::is_whitespace))
    })
}

/// The settings in the content of `context.md` that have no effect, in the order of their lines.
pub(crate) fn mistakes(bytes: &[u8]) -> Vec<Mistake> {
    let content = text::decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<&str> = content.lines().collect();
    let opening = lines.iter().position(|line| !trim(line).is_empty()).filter(|&at| trim(lines[at]) == FENCE);
    let Some(opening) = opening else {
        return match Mistake::in_encoding(bytes, "the reviewer gets it garbled") {
            Some(mistake) if bytes.contains(&0) => vec![mistake],
            _ => outside_front_matter(&lines, 0, &BTreeMap::new()),
        };
    };
    let closing = (opening + 1..lines.len()).find(|&at| lines[at].trim_end() == FENCE);
    let mut mistakes = Vec::from_iter(Mistake::in_encoding(bytes, HIDDEN));
    if bytes.starts_with("\u{feff}".as_bytes()) {
        let cause = format!("The file starts with a byte order mark (BOM), so {HIDDEN}.");
        mistakes.push(Mistake::new(1, cause, "Save it as UTF-8, without a byte order mark."));
    }
    if lines[0] != FENCE {
        let what = if opening > 0 { "The first line is blank" } else { "There is white space beside `---`" };
        let cure = "Make `---`, with nothing else, the very first line.";
        mistakes.push(Mistake::new(1, format!("{what}, so {HIDDEN}."), cure));
    }
    let Some(closing) = closing else {
        let cause = format!("The front matter is never closed, so {HIDDEN}.");
        mistakes.push(Mistake::new(opening + 1, cause, "Add a line of just `---` after the last setting."));
        return mistakes;
    };
    // `blockOn` is judged as if the mistakes above were fixed, so that one run names all of them.
    let gate_is_on =
        gate_value(&format!("---\n{}\n---", lines[opening + 1..closing].join("\n"))) == Some("HIGH");
    let mut seen = BTreeMap::new();
    for (number, line) in (1..).zip(&lines[..closing]).skip(opening + 1) {
        mistakes.extend(examine_line(number, trim(line), gate_is_on, &mut seen));
    }
    mistakes.extend(outside_front_matter(&lines, closing + 1, &seen));
    mistakes
}

/// Each key so far, with its line and its value.
type Seen<'a> = BTreeMap<&'a str, (usize, &'a str)>;

fn examine_line<'a>(number: usize, line: &'a str, gate_is_on: bool, seen: &mut Seen<'a>) -> Option<Mistake> {
    if line.is_empty() || line.starts_with('#') {
        return None;
    }
    let mistake = |cause: String, cure: String| Some(Mistake::new(number, cause, cure));
    let Some((key, value)) = line.split_once(':') else {
        let (key, value) = line.split_once([' ', '\t', '='])?;
        let (key, kind) = nearest_key(key)?;
        let meant = spelling(key, kind, unquote(uncomment(value.trim_start_matches([' ', '=']))));
        return mistake(
            format!("{} has no colon, so it is ignored.", in_backticks(line)),
            format!("Write {meant}."),
        );
    };
    let (key, value) = (trim(key), unquote(uncomment(value)));
    let Some(&(_, kind)) = KEYS.iter().find(|(name, _)| *name == key) else {
        // A key that resembles none of these may be a setting of a later version.
        let (meant, kind) = nearest_key(key)?;
        let cause = format!(
            "{} looks like a misspelling of `{meant}`, and would then be ignored.",
            in_backticks(key)
        );
        return mistake(cause, format!("Write {}.", spelling(meant, kind, value)));
    };
    let earlier = seen.insert(key, (number, value)).filter(|&(_, earlier)| earlier != value);
    if let Some((line, _)) = earlier {
        return mistake(format!("`{key}` has another value on line {line}."), "Keep one of the two.".into());
    }
    let cause = match kind {
        Kind::Gate if gate_is_on || is_meant_as_off(value) => return None,
        Kind::Gate => "leaves the stop gate off, because the gate reads only a bare HIGH",
        Kind::Unchecked => return None,
        _ if fits(kind, value) => return None,
        Kind::Model => "is ignored, because it names no model",
        Kind::Threshold => "is ignored, because the value is not high, med or low",
        Kind::Millis => "is ignored, because the value is not a plain number of milliseconds above 0",
        Kind::MillisOrZero => "is ignored, because the value is not a plain number of milliseconds",
        Kind::Bytes => "is ignored, because the value is not a plain number of bytes above 0",
    };
    mistake(format!("{} {cause}.", in_backticks(line)), format!("Write {}.", spelling(key, kind, value)))
}

/// Settings below the front matter, from line index `from` on. Those in code blocks and prose are only mentions.
fn outside_front_matter(lines: &[&str], from: usize, seen: &Seen<'_>) -> Vec<Mistake> {
    let (mut mistakes, mut in_code) = (Vec::new(), false);
    for (number, line) in (1..).zip(lines).skip(from) {
        in_code ^= line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        if let Some((key, value)) = line.split_once(':').filter(|_| !in_code)
            && KEYS.iter().any(|&(name, kind)| name == key && name != "model" && kind != Kind::Unchecked)
            && !seen.contains_key(key)
            && uncomment(value).split_whitespace().count() == 1
        {
            let cause =
                format!("{} stands outside the front matter, so it is ignored.", in_backticks(trim(line)));
            let cure = "Put it between a very first line of `---` and the next such line.";
            mistakes.push(Mistake::new(number, cause, cure));
        }
    }
    mistakes
}

fn is_meant_as_off(value: &str) -> bool {
    ["", "none", "off", "no", "never", "false"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// The plugin knows no exponent, no separator and no unit.
fn number(value: &str) -> Option<f64> {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    value.strip_prefix('-').unwrap_or(value).splitn(2, '.').all(is_digits).then(|| value.parse().ok())?
}

fn fits(kind: Kind, value: &str) -> bool {
    match kind {
        Kind::Model => !matches!(value, "" | "true" | "false") && number(value).is_none(),
        Kind::Millis | Kind::Bytes => number(value).is_some_and(|number| number > 0.0),
        Kind::MillisOrZero => number(value).is_some_and(|number| number >= 0.0),
        Kind::Threshold => matches!(value, "high" | "med" | "low"),
        Kind::Gate => value == "HIGH",
        Kind::Unchecked => true,
    }
}

fn nearest_key(typed: &str) -> Option<(&'static str, Kind)> {
    let typed = text::head(typed, 40).replace(['_', '-', ' ', '"', '\''], "").to_lowercase();
    let edits = |&(name, _): &(&str, Kind)| strsim::osa_distance(&typed, &name.to_lowercase());
    KEYS.into_iter().min_by_key(edits).filter(|key| edits(key) <= key.0.len() / 4)
}

/// A line that works, with our best guess at what `value` meant.
fn spelling(key: &str, kind: Kind, value: &str) -> String {
    const TIME: &[(&str, f64)] = &[("ms", 1.0), ("mil", 1.0), ("s", 1e3), ("m", 6e4), ("h", 3.6e6)];
    const SIZE: &[(&str, f64)] = &[("b", 1.0), ("ki", 1024.0), ("k", 1e3), ("mi", 1_048_576.0), ("m", 1e6)];
    let lower = value.to_lowercase();
    let meant = match kind {
        Kind::Unchecked => value.to_owned(),
        _ if fits(kind, value) => value.to_owned(),
        Kind::Model => "NAME".to_owned(),
        Kind::Gate => "HIGH".to_owned(),
        Kind::Threshold => {
            ["high", "low"].into_iter().find(|&word| word == lower).unwrap_or("med").to_owned()
        }
        Kind::Millis => quantity(&lower, TIME).unwrap_or(60_000.0).to_string(),
        Kind::MillisOrZero if is_meant_as_off(value) => "0".to_owned(),
        Kind::MillisOrZero => quantity(&lower, TIME).unwrap_or(DEFAULT_DEBOUNCE_MS).to_string(),
        Kind::Bytes => quantity(&lower, SIZE).unwrap_or(20_000.0).to_string(),
    };
    in_backticks(&format!("{key}: {meant}"))
}

/// What `5 min`, `20kb`, `60,000` or `6e4` stands for.
fn quantity(value: &str, units: &[(&str, f64)]) -> Option<f64> {
    let value = value.replace([',', '_', ' '], "");
    let digits = value.trim_end_matches(char::is_alphabetic);
    let factor = match &value[digits.len()..] {
        "" => 1.0,
        unit => units.iter().find(|(start, _)| unit.starts_with(start))?.1,
    };
    Some((digits.parse::<f64>().ok()? * factor).round()).filter(|amount| (1.0..1e15).contains(amount))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gate_is_off_exactly_where_a_mistake_is_named() {
        for (text, is_on) in [
            ("---\nblockOn: HIGH\n---", true),
            ("---\r\n  blockOn:HIGH \r\n---\r\nNotes", true),
            ("---\nblockOn:\n  HIGH\n---\n", true),
            ("---\nblockOn : HIGH\n---\n", false),
            ("---\nblockOn: HIGH # why\n---\n", false),
            ("---\nblockOn: off\nblockOn: HIGH\n---\n", false),
            ("--- \nblockOn: HIGH\n---\n", false),
            ("---\rblockOn: HIGH\r---\r", false),
            ("---\n---\nblockOn: HIGH\n", false),
        ] {
            assert_eq!(gate_value(text) == Some("HIGH"), is_on, "{text:?}");
            assert_eq!(mistakes(text.as_bytes()).is_empty(), is_on, "{text:?}");
        }
    }
}
