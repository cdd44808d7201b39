//! Finds strings, tokens and comments in JSON text without parsing it.

use std::ops::Range;

/// The offset just past the string that opens at `start`, or the end if it never closes.
pub(super) fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        at += found + 1;
        if bytes[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    bytes.len()
}

/// The first bracket, key or scalar at or after offset `from` of valid JSON.
pub(super) fn next_token(text: &str, from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let is_separator = |byte: u8| byte <= b' ' || matches!(byte, b',' | b':');
    let start = from + bytes[from..].iter().position(|&byte| !is_separator(byte))?;
    let end = match bytes[start] {
        b'"' => string_end(bytes, start),
        b'[' | b']' | b'{' | b'}' => start + 1,
        _ => {
            let is_inside = |byte: &&u8| !is_separator(**byte) && !matches!(byte, b']' | b'}');
            start + bytes[start..].iter().take_while(is_inside).count()
        }
    };
    Some(start..end)
}

/// Every bracket, key and scalar of valid JSON.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(next_token(text, 0), |token| next_token(text, token.end))
}

/// The comments in a valid stretch of JSON with comments. A line comment ends before its line break.
pub(super) fn comments(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr3(b'"', b'/', b'#', &bytes[at..])?;
            let rest = &text[start..];
            if rest.starts_with('"') {
                at = string_end(bytes, start);
                continue;
            }
            let len = match rest.strip_prefix("/*") {
                Some(body) => body.find("*/").map(|len| len + "/**/".len()),
                None => rest.find(['\r', '\n']),
            };
            at = start + len.unwrap_or(rest.len());
            return Some(start..at);
        }
    })
}

/// Each byte outside the strings with its offset, and how many brackets are open before it.
fn structure(text: &str) -> impl Iterator<Item = (usize, u8, usize)> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0usize);
    std::iter::from_fn(move || {
        let found = (at, *bytes.get(at)?, depth);
        match found.1 {
            b'"' => at = string_end(bytes, at) - 1,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
        Some(found)
    })
}

/// Where `text`, which need not be valid, first nests deeper than `max_depth`.
pub(super) fn too_deep_at(text: &str, max_depth: usize) -> Option<usize> {
    // Most texts have too few brackets to need the walk.
    memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(max_depth)?;
    structure(text)
        .find(|&(_, byte, depth)| depth == max_depth && matches!(byte, b'[' | b'{'))
        .map(|(at, ..)| at)
}
