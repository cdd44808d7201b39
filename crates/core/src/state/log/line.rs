//! Finds the whole entries in one line of a log, whatever a crash did to the rest of it.

use crate::format::{Encoding, Json};

/// Entries are the caller's own, so they may nest far deeper than state files.
const MAX_DEPTH: usize = 1000;

/// Calls `found` with each whole entry in `line`, in order. `true` if anything else was in the line.
pub fn recover(line: &[u8], found: &mut dyn FnMut(Json<'_>)) -> bool {
    let decoded = Encoding::Utf8.decode(line);
    let text = decoded.trim_start_matches('\u{feff}');
    if text.trim_ascii().is_empty() {
        return false;
    }
    if let Some(entry) = entry(text) {
        found(entry);
        return false;
    }
    let mut damaged = text.contains('\0');
    for piece in text.split('\0').filter(|piece| !piece.is_empty()) {
        damaged |= recover_glued(piece, found);
    }
    damaged
}

fn entry(text: &str) -> Option<Json<'_>> {
    text.trim_ascii_start().starts_with('{').then(|| Json::parse_within(text, MAX_DEPTH).ok())?
}

/// A writer that does not look at the end of the file glues its entry to whatever is there.
fn recover_glued(mut text: &str, found: &mut dyn FnMut(Json<'_>)) -> bool {
    while let Some((first, rest)) = Json::parse_first(text)
        && let Some(first) = entry(first.text())
    {
        found(first);
        text = rest;
    }
    text = text.trim_ascii();
    if let Some(start) = last_object_start(text.as_bytes())
        && let Some(last) = entry(&text[start..])
    {
        // A line may also be torn just after one of its own members, which is no entry.
        let may_be_member = text[..start].trim_ascii_end().ends_with([':', ',', '[']);
        if !may_be_member || last.get("timestamp").is_some() {
            found(last);
        }
    }
    !text.is_empty()
}

/// Where the object that ends `bytes` opens.
fn last_object_start(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string) = (0usize, false);
    for (at, &byte) in bytes.iter().enumerate().rev() {
        match byte {
            b'"' if bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 => {
                in_string = !in_string;
            }
            b'}' if !in_string => depth += 1,
            b'{' if !in_string && depth == 1 => return Some(at),
            b'{' if !in_string => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recovered(line: &[u8]) -> (String, bool) {
        let mut entries = Vec::new();
        let damaged = recover(line, &mut |entry| entries.push(entry.text().to_owned()));
        (entries.join(" "), damaged)
    }

    #[test]
    fn finds_entries_around_damage() {
        for (line, entries, damaged) in [
            ("\u{feff}{\"n\":1}\r", r#"{"n":1}"#, false),
            ("  \r", "", false),
            (r#"{"n":1}{"n":2}"#, r#"{"n":1} {"n":2}"#, false),
            ("{\"n\":1}\0\0\0{\"n\":2}", r#"{"n":1} {"n":2}"#, true),
            ("\0\0\0", "", true),
            (r#"{"verdict":"con{"a":{"b":"}\"{\\"}}"#, r#"{"a":{"b":"}\"{\\"}}"#, true),
            (r#"{"counts":{"high":1}"#, "", true),
            (r#"{"counts":{"timestamp":1}"#, r#"{"timestamp":1}"#, true),
            ("42", "", true),
        ] {
            assert_eq!(recovered(line.as_bytes()), (entries.to_owned(), damaged), "{line:?}");
        }
    }

    #[test]
    fn an_entry_glued_to_any_cut_of_another_is_found() {
        let entry = r#"{"timestamp":"t","counts":{"high":1},"reason":"a \"{b}\" \\"}"#;
        for cut in 1..entry.len() {
            let line = format!("{}{entry}", &entry[..cut]);
            assert_eq!(recovered(line.as_bytes()), (entry.to_owned(), true), "{line}");
        }
    }
}
