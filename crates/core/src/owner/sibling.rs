//! The names of our own files beside a user's.

use crate::format::hash;
use crate::sys::path::{join, name, parent};

/// `.<name>.<suffix>` beside `path`.
pub(crate) fn hidden(path: &str, suffix: &str) -> String {
    sibling(path, ".", suffix)
}

/// `<name>.<suffix>` beside `path`.
pub(crate) fn visible(path: &str, suffix: &str) -> String {
    sibling(path, "", suffix)
}

/// A hash stands for a long name, so that the result fits in 255 bytes.
fn sibling(path: &str, prefix: &str, suffix: &str) -> String {
    let name = name(path);
    let stem = if name.len() > 200 { &hash::hex(name.as_bytes()) } else { name };
    join(parent(path).unwrap_or(path), &[prefix, stem, ".", suffix].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_over_200_bytes_becomes_a_hash() {
        let sibling = |len| hidden(&format!("/{}", "x".repeat(len)), "claims").len();
        assert_eq!([sibling(200), sibling(201)], [209, 73]);
    }
}
