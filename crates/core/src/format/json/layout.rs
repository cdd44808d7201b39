//! Changes the white space of JSON text, and nothing else.

use super::scan::string_end;
use super::value::Json;

/// `json` as `JSON.stringify(value, null, indent)` lays it out. An empty `indent` gives one line.
pub fn pretty(json: Json<'_>, indent: &str) -> String {
    let (text, bytes) = (json.text(), json.text().as_bytes());
    let mut out = String::with_capacity(text.len());
    let break_line = |out: &mut String, depth: usize| {
        if !indent.is_empty() {
            out.push('\n');
            (0..depth).for_each(|_| out.push_str(indent));
        }
    };
    let (mut at, mut depth, mut just_opened) = (0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        let end = if byte == b'"' { string_end(bytes, at) } else { at + 1 };
        if !byte.is_ascii_whitespace() {
            let closes = matches!(byte, b']' | b'}');
            depth -= usize::from(closes);
            if closes != just_opened {
                break_line(&mut out, depth);
            }
            out.push_str(&text[at..end]);
            just_opened = matches!(byte, b'[' | b'{');
            depth += usize::from(just_opened);
            match byte {
                b',' => break_line(&mut out, depth),
                b':' if !indent.is_empty() => out.push(' '),
                _ => {}
            }
        }
        at = end;
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lays_out_as_javascript_does() {
        let json = Json::parse(r#"{ "a" : [ ], "b":[1e21,{"c":"x, {\" y"}],"d":{}}"#).unwrap();
        assert_eq!(pretty(json, ""), r#"{"a":[],"b":[1e21,{"c":"x, {\" y"}],"d":{}}"#);
        assert_eq!(
            pretty(json, "\t"),
            "{\n\t\"a\": [],\n\t\"b\": [\n\t\t1e21,\n\t\t{\n\t\t\t\"c\": \"x, {\\\" y\"\n\t\t}\n\t],\n\t\"d\": {}\n}"
        );
    }
}
