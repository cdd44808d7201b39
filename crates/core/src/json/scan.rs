//! Finds the parts of JSON text. serde_json checks the text; its typed readers would add 25 KB of WASM.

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
    structure(text)
        .find(|&(_, byte, depth)| depth == max_depth && matches!(byte, b'[' | b'{'))
        .map(|(at, ..)| at)
}

/// The items of a valid array, or the keys and values of a valid object by turns.
pub(super) fn children(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 1;
    structure(text)
        .filter(|&(_, byte, depth)| depth == 1 && matches!(byte, b',' | b':' | b']' | b'}'))
        .map(move |(at, ..)| text[std::mem::replace(&mut start, at + 1)..at].trim_ascii())
        .filter(|child| !child.is_empty())
}

/// Every key, string, number and literal of valid `text`, however deep.
pub(super) fn scalars(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let delimiters = structure(text).filter(|&(_, byte, _)| b"[]{},:".contains(&byte)).map(|(at, ..)| at);
    delimiters
        .chain([text.len()])
        .map(move |at| text[std::mem::replace(&mut start, at + 1)..at].trim_ascii())
        .filter(|scalar| !scalar.is_empty())
}

/// Where `part`, a slice of `text`, starts.
pub(super) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// The content of a valid string. A lone surrogate is encoded as if it were a character, which is WTF-8.
pub(super) fn unescape(quoted: &str) -> Vec<u8> {
    let unit = |text: &str| u32::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut rest = &quoted[1..quoted.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        bytes.extend_from_slice(&rest.as_bytes()[..at]);
        rest = &rest[at..];
        let (point, len) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(high @ 0xd800..0xdc00), Some(low @ 0xdc00..0xe000)) => {
                (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 12)
            }
            (Some(point), _) => (point, 6),
            (None, _) => (u32::from(escaped(rest.as_bytes()[1])), 2),
        };
        match char::from_u32(point) {
            Some(character) => bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => bytes.extend_from_slice(&[
                0xed,
                0x80 | (point >> 6 & 0x3f) as u8,
                0x80 | (point & 0x3f) as u8,
            ]),
        }
        rest = &rest[len..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    bytes
}

fn escaped(letter: u8) -> u8 {
    match letter {
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        itself => itself,
    }
}
