//! Writes JSON byte for byte as `JSON.stringify` does.

use super::Json;

/// Most texts fit in this, and growing to it would take three allocations.
const SHORT: usize = 64;

/// A value that can be written as JSON.
pub trait ToJson {
    /// Appends the value to `out`.
    fn write_json(&self, out: &mut String);

    /// The value as JSON text.
    fn to_json(&self) -> Raw {
        let mut out = String::with_capacity(SHORT);
        self.write_json(&mut out);
        Raw(out)
    }
}

/// Owned text that is JSON already.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Raw(pub String);

/// An object, built member by member.
#[derive(Clone, Debug, Default)]
pub struct Object(String);

impl Object {
    /// An object with no members.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a member whose key is JSON text already.
    pub fn push(&mut self, key: &dyn ToJson, value: &dyn ToJson) {
        if self.0.is_empty() {
            self.0.reserve(SHORT);
        } else {
            self.0.push(',');
        }
        key.write_json(&mut self.0);
        self.0.push(':');
        value.write_json(&mut self.0);
    }

    /// Adds a member.
    #[must_use]
    pub fn with(mut self, key: &str, value: &dyn ToJson) -> Self {
        self.push(&key, value);
        self
    }

    /// Adds a member if there is a value, as `JSON.stringify` leaves out `undefined`.
    #[must_use]
    pub fn with_some(self, key: &str, value: Option<impl ToJson>) -> Self {
        match value {
            Some(value) => self.with(key, &value),
            None => self,
        }
    }
}

impl ToJson for Object {
    fn write_json(&self, out: &mut String) {
        out.push('{');
        out.push_str(&self.0);
        out.push('}');
    }
}

impl ToJson for Raw {
    fn write_json(&self, out: &mut String) {
        out.push_str(&self.0);
    }
}

impl ToJson for Json<'_> {
    fn write_json(&self, out: &mut String) {
        out.push_str(self.text());
    }
}

impl ToJson for () {
    fn write_json(&self, out: &mut String) {
        out.push_str("null");
    }
}

impl ToJson for bool {
    fn write_json(&self, out: &mut String) {
        out.push_str(if *self { "true" } else { "false" });
    }
}

impl ToJson for u64 {
    fn write_json(&self, out: &mut String) {
        out.push_str(&self.to_string());
    }
}

impl ToJson for u32 {
    fn write_json(&self, out: &mut String) {
        u64::from(*self).write_json(out);
    }
}

impl ToJson for usize {
    fn write_json(&self, out: &mut String) {
        (*self as u64).write_json(out);
    }
}

/// To six decimals, which is all that a count or a time needs. The shortest exact form would add 13 KB of WASM.
impl ToJson for f64 {
    fn write_json(&self, out: &mut String) {
        if !self.is_finite() {
            return ().write_json(out);
        }
        let (whole, fraction) = (self.abs() as u64, (self.abs().fract() * 1e6 + 0.5) as u64);
        let (whole, fraction) = (whole.saturating_add(fraction / 1_000_000), fraction % 1_000_000);
        let text = format!("{}{whole}.{fraction:06}", if *self < 0.0 { "-" } else { "" });
        out.push_str(text.trim_end_matches('0').trim_end_matches('.'));
    }
}

impl ToJson for str {
    fn write_json(&self, out: &mut String) {
        out.push_str(&serde_json::to_string(self).unwrap_or_default());
    }
}

impl ToJson for String {
    fn write_json(&self, out: &mut String) {
        self.as_str().write_json(out);
    }
}

impl<T: ToJson + ?Sized> ToJson for &T {
    fn write_json(&self, out: &mut String) {
        (**self).write_json(out);
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn write_json(&self, out: &mut String) {
        match self {
            Some(value) => value.write_json(out),
            None => ().write_json(out),
        }
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn write_json(&self, out: &mut String) {
        out.push('[');
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            item.write_json(out);
        }
        out.push(']');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_no_needless_digits() {
        let numbers = vec![0.0, 600_000.0, 2.5, -0.0001, 0.999_999_9, f64::NAN];
        assert_eq!(numbers.to_json().0, "[0,600000,2.5,-0.0001,1,null]");
    }
}
