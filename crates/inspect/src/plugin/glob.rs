//! The plugin's patterns. They look like git's, but no glob library matches as they do: any pattern
//! may match at any depth, `**/` may end inside a name, and `[…]` is a class of JavaScript's.

use regex_lite::{Regex, escape};

/// `None` where the plugin throws, as it does on `[z-a]`.
pub(super) fn compile(pattern: &str) -> Option<Regex> {
    let (start, rest) = pattern.strip_prefix('/').map_or(("(?:^|/)", pattern), |rest| ("^", rest));
    let (mut source, mut rest) = (start.to_owned(), rest.strip_suffix('/').unwrap_or(rest));
    while let Some(first) = rest.chars().next() {
        let (piece, len) = match first {
            '*' if rest.starts_with("**/") => (".*".to_owned(), 3),
            '*' if rest.starts_with("**") => (".*".to_owned(), 2),
            '*' => ("[^/]*".to_owned(), 1),
            '?' => ("[^/]".to_owned(), 1),
            '[' => rest.find(']').map_or_else(|| (escape("["), 1), |end| (class(&rest[1..end]), end + 1)),
            _ => (escape(&first.to_string()), first.len_utf8()),
        };
        source += &piece;
        rest = &rest[len..];
    }
    Regex::new(&(source + "(?:/|$)")).ok()
}

fn class(members: &str) -> String {
    match members {
        "" => r"[^\s\S]".to_owned(),
        "^" => r"[\s\S]".to_owned(),
        _ => {
            // These are operators in Rust's classes, and plain characters in JavaScript's.
            let (dash, rest) = members.strip_prefix('-').map_or(("", members), |rest| (r"\-", rest));
            let plain = [(r"\[", "["), ("[", r"\["), ("&", r"\&"), ("~", r"\~"), ("--", r"-\-")]
                .into_iter()
                .fold(rest.to_owned(), |members, (from, to)| members.replace(from, to));
            format!("[{dash}{plain}]")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_as_the_plugin_does() {
        for (pattern, matches, misses) in [
            ("*.ts", "src/a.ts", "a.tsx"),
            ("/src", "src/a.ts", "lib/src/a.ts"),
            ("src/*.ts", "lib/src/a.ts", "src/lib/a.ts"),
            ("gen/", "a/gen", "a/generated/b"),
            ("src/**/a.ts", "src/data.ts", "lib/a.ts"),
            ("a?.js", "aé.js", "a/.js"),
            ("[id].ts", "d.ts", "[id].ts"),
            ("[[]id].ts", "[id].ts", "d.ts"),
            ("[!a].js", "a.js", "b.js"),
            ("[^a].js", "b.js", "a.js"),
            ("[+--]", ",", "a"),
            ("a[b", "a[b", "ab"),
            ("*.{js,ts}", "a.{js,ts}", "a.js"),
            ("(a)+.JS", "(a)+.JS", "(a)+.js"),
        ] {
            let regex = compile(pattern).unwrap();
            assert!(regex.is_match(matches) && !regex.is_match(misses), "{pattern}");
        }
        assert!(compile("[z-a]").is_none());
    }
}
