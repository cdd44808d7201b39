//! How an op crosses to the WASM backend's host: as a number, and its fields in a few slots.

use codex_pair_core::sys::{Access, Op};

/// An op, as the arguments of one function that every op shares. V8 compiles a wrapper for each signature.
#[derive(Default)]
#[allow(missing_docs, reason = "the build writes what unpacks it")]
pub struct Packed<'a> {
    pub kind: u8,
    pub texts: [Option<&'a str>; 2],
    pub bytes: Option<&'a [u8]>,
    pub numbers: [f64; 4],
    used: usize,
}

/// Where a field goes. It takes the first free slot of its kind.
#[allow(missing_docs, reason = "named after their types")]
pub enum Slot {
    Text,
    Bytes,
    Number,
    Flag,
}

trait Field<'a> {
    const SLOT: Slot;
    fn put(self, packed: &mut Packed<'a>);
}

macro_rules! fields {
    ($($($type:ty),+ as $slot:ident => $put:expr;)*) => {$($(
        impl<'a> Field<'a> for $type {
            const SLOT: Slot = Slot::$slot;
            fn put(self, packed: &mut Packed<'a>) {
                let put: fn(Self, &mut Packed<'a>) = $put;
                put(self, packed);
            }
        }
    )+)*};
}

fields! {
    &'a str as Text => |text, packed| packed.texts[usize::from(packed.texts[0].is_some())] = Some(text);
    Access as Text => |access, packed| access.name().put(packed);
    &'a [u8] as Bytes => |bytes, packed| packed.bytes = Some(bytes);
    u32, u64, usize as Number => |number, packed| (packed.numbers[packed.used], packed.used) = (number as f64, packed.used + 1);
    bool as Flag => |flag, packed| u32::from(flag).put(packed);
}

fn slot_of<'a, T: Field<'a>>(_: fn(Op<'a>) -> Option<T>) -> Slot {
    T::SLOT
}

macro_rules! ops {
    ($($op:ident { $($field:ident),* })*) => {
        enum Kind { $($op),* }

        /// `op`, ready to cross.
        pub fn pack(op: Op<'_>) -> Packed<'_> {
            let mut packed = Packed::default();
            match op {$(Op::$op { $($field),* } => {
                packed.kind = Kind::$op as u8;
                $($field.put(&mut packed);)*
            })*}
            packed
        }

        /// Each op's name and fields, by its number.
        pub fn layouts() -> Vec<(&'static str, Vec<(&'static str, Slot)>)> {
            vec![$((stringify!($op), vec![$(
                (stringify!($field), slot_of(|op| if let Op::$op { $field, .. } = op { Some($field) } else { None }))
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
