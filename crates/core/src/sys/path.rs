//! Paths as text. They arrive absolute, so a path's first character shows whether it is a Windows one.
//!
//! `std::path` would not do: on WASM it knows nothing of the machine that it runs on.

fn separator(path: &str) -> char {
    if path.starts_with('/') { '/' } else { '\\' }
}

fn last_separator(path: &str) -> Option<usize> {
    let native = separator(path) as u8;
    path.bytes().rposition(|byte| byte == b'/' || byte == native)
}

/// `name` inside `folder`.
pub fn join(folder: &str, name: &str) -> String {
    below(folder, &[name])
}

/// `names`, one inside the other, below `folder`.
pub fn below(folder: &str, names: &[&str]) -> String {
    let separator = separator(folder);
    let mut path = String::with_capacity(names.iter().fold(folder.len(), |len, name| len + 1 + name.len()));
    path.push_str(folder);
    for name in names {
        if !path.ends_with(separator) {
            path.push(separator);
        }
        path.push_str(name);
    }
    path
}

/// The folder that holds `path`, or `None` for a root.
pub fn parent(path: &str) -> Option<&str> {
    let at = last_separator(path).filter(|at| at + 1 < path.len())?;
    let is_root = at == 0 || (at == 2 && separator(path) == '\\');
    Some(&path[..at + usize::from(is_root)])
}

/// The last part of `path`.
pub fn name(path: &str) -> &str {
    last_separator(path).map_or(path, |at| &path[at + 1..])
}

/// Where a symbolic link at `link` leads. `..` is left to the system, which knows about linked folders.
pub fn follow(link: &str, target: &str) -> String {
    let windows = separator(link) == '\\';
    let bytes = target.as_bytes();
    let absolute =
        target.starts_with('/') || windows && (target.starts_with('\\') || bytes.get(1) == Some(&b':'));
    let mut path = if absolute { target.to_owned() } else { join(parent(link).unwrap_or(link), target) };
    while path.len() > 1 && path.ends_with('/') {
        path.pop();
    }
    path
}

/// Whether `name` is one plain part of a path on every platform, and so cannot leave its folder.
pub fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.bytes().any(|byte| matches!(byte, b'/' | b'\\' | b':' | 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parents_end_at_the_root() {
        assert_eq!(["/a/b", "/a", "/"].map(parent), [Some("/a"), Some("/"), None]);
        assert_eq!([r"C:\a\b", r"C:\a", r"C:\"].map(parent), [Some(r"C:\a"), Some(r"C:\"), None]);
    }

    #[test]
    fn a_backslash_is_a_separator_only_on_windows() {
        assert_eq!([r"/a/b\c", r"C:\b\c"].map(name), [r"b\c", "c"]);
        assert_eq!([join("/", "a"), join(r"C:\b", "a")], ["/a", r"C:\b\a"]);
    }

    #[test]
    fn a_link_is_relative_to_its_folder() {
        assert_eq!([follow("/a/link", "../b/"), follow("/a/link", "/b")], ["/a/../b", "/b"]);
        assert_eq!(follow(r"C:\a\link", r"D:\b"), r"D:\b");
    }
}
