//! A setting that the plugin silently ignores.

use codex_pair_core::format::{Encoding, text};

#[derive(Debug)]
pub(crate) struct Mistake {
    /// From 1.
    pub(crate) line: usize,
    pub(crate) cause: String,
    /// With the spelling that works.
    pub(crate) cure: String,
}

impl Mistake {
    pub(super) fn new(line: usize, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { line, cause: cause.into(), cure: cure.into() }
    }

    /// The plugin reads every file as UTF-8, and splits it at LF. `consequence` ends the message.
    pub(super) fn in_encoding(bytes: &[u8], consequence: &str) -> Option<Self> {
        if Encoding::detect(bytes).0 != Encoding::Utf8 {
            let cure = "Save it as UTF-8, without a byte order mark.";
            return Some(Self::new(1, format!("The file is saved as UTF-16, so {consequence}."), cure));
        }
        let content = bytes.trim_ascii_end();
        (content.contains(&b'\r') && !content.contains(&b'\n')).then(|| {
            Self::new(
                1,
                format!("Its lines end in CR alone, so {consequence}."),
                "Save it with LF or CRLF line ends.",
            )
        })
    }
}

/// As JavaScript trims, which takes a byte order mark too.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// The inside of a pair of quotes, or else all of `text`.
pub(super) fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

/// `text` up to a `#` that follows a space.
pub(super) fn uncomment(text: &str) -> &str {
    let comment = text.match_indices('#').find(|&(at, _)| text[..at].ends_with(char::is_whitespace));
    trim(comment.map_or(text, |(at, _)| &text[..at]))
}

/// Quotes text from a file, cut short enough for a sentence.
pub(super) fn in_backticks(text: &str) -> String {
    let head = text::head(text, 120);
    format!("`{head}{}`", if head.len() < text.len() { "…" } else { "" })
}
