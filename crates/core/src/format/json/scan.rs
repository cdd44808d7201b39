//! Finds strings and brackets in JSON text, which need not be valid.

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
