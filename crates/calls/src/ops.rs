//! How an op crosses to the WASM backend's host: as numbers, first its kind and then its fields.

use codex_pair_core::sys::{Access, Op};

/// A field of an op. Text and bytes cross as their address and their length.
pub trait Field {
    /// The method of the driver's `Reader` that takes it out again.
    const READER: &'static str;
    /// Adds it to a row.
    fn put(self, row: &mut Vec<f64>);
}

macro_rules! fields {
    ($($($type:ty),+ as $reader:literal => $put:expr;)*) => {$($(
        impl Field for $type {
            const READER: &'static str = $reader;
            fn put(self, row: &mut Vec<f64>) {
                let put: fn(Self, &mut Vec<f64>) = $put;
                put(self, row);
            }
        }
    )+)*};
}

fields! {
    u32, u64, usize as "number" => |number, row| row.push(number as f64);
    bool as "flag" => |flag, row| u32::from(flag).put(row);
    &[u8] as "bytes" => |bytes, row| row.extend([bytes.as_ptr().expose_provenance(), bytes.len()].map(|n| n as f64));
    &str as "text" => |text, row| text.as_bytes().put(row);
    Access as "text" => |access, row| access.name().put(row);
}

fn reader_of<'a, T: Field>(_: fn(Op<'a>) -> Option<T>) -> &'static str {
    T::READER
}

macro_rules! ops {
    ($($op:ident { $($field:ident),* })*) => {
        enum Kind { $($op),* }

        /// Adds `op` to a row.
        pub fn pack(op: Op<'_>, row: &mut Vec<f64>) {
            match op {$(Op::$op { $($field),* } => {
                (Kind::$op as u32).put(row);
                $($field.put(row);)*
            })*}
        }

        /// Each op's name, and its fields with their readers, by its kind.
        pub fn layouts() -> Vec<(&'static str, Vec<(&'static str, &'static str)>)> {
            vec![$((stringify!($op), vec![$(
                (stringify!($field), reader_of(|op| if let Op::$op { $field, .. } = op { Some($field) } else { None }))
            ),*])),*]
        }
    };
}

ops! {
    Open { path, access, mode }
    Read { file, offset, len }
    Write { file, bytes }
    Copy { file, offset, len, to }
    Truncate { file, len }
    Flush { file }
    SetMode { file, mode }
    SetOwner { file, uid, gid }
    CopyAttributes { from, to }
    TryLock { file, shared }
    IsHeld { path }
    Touch { path }
    SetModified { file, time }
    FileStat { file }
    Stat { path, follow }
    List { path }
    ReadLink { path }
    RealPath { path }
    Rename { from, to }
    Link { from, to }
    Unlink { path }
    MakeDir { path, mode }
    RemoveDir { path }
    Probe { pid }
    ParseDate { text }
    Sha256 { bytes }
    Sleep { ms }
}
