//! How each type of parameter crosses the boundary.
//!
//! Arguments come as one flat list of [`Value`]s. The wrappers that make that list are generated from
//! each type's [`Shape`], so a mismatch here is our own bug, and panics.

use std::iter::Peekable;
use std::slice::Iter;

use codex_pair_core::format::Json;
use codex_pair_core::lock::Fence;
use codex_pair_core::state::Project;
use codex_pair_core::sys::Io;

use crate::signature::Shape;
use crate::thread::Thread;

/// One argument. A boolean crosses as 0 or 1, and anything nested as JSON text.
#[derive(Clone, Debug)]
pub enum Value {
    /// `null` or `undefined`.
    Null,
    /// A number or a boolean.
    Number(f64),
    /// A `Uint8Array`, or the UTF-8 of a string, in which a lone surrogate has become U+FFFD.
    Bytes(Vec<u8>),
}

impl Value {
    /// The string that it was made of.
    pub fn into_text(self) -> String {
        let Self::Bytes(bytes) = self else { panic!("a value is no text") };
        String::from_utf8(bytes).unwrap_or_else(|_| panic!("text is UTF-8"))
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Bytes(text.into_bytes())
    }
}

/// What a call's parameters are read from: its context, and the values that JavaScript passed.
pub(crate) struct Args<'a> {
    pub(crate) io: &'a Io,
    pub(crate) thread: &'a Thread,
    pub(crate) values: Peekable<Iter<'a, Value>>,
}

/// A type that a call can take.
pub(crate) trait Arg<'a> {
    fn shape() -> Shape;
    fn read(args: &mut Args<'a>) -> Self;
}

/// Implements [`Arg`]: `Type as shape => |args| value;`
macro_rules! args {
    ($($type:ty as $shape:expr => |$args:ident| $read:expr;)*) => {$(
        impl<'a> $crate::args::Arg<'a> for $type {
            fn shape() -> $crate::Shape {
                $shape
            }
            fn read($args: &mut $crate::args::Args<'a>) -> Self {
                $read
            }
        }
    )*};
}

/// Lets a struct cross as an object with these fields. One with a default may be `undefined`.
macro_rules! options {
    ($($type:ty { $($field:ident $(= $default:expr)?),* })*) => {$($crate::args::args! {
        $type as $crate::Shape::Object(vec![$(
            (stringify!($field), $crate::args::shape_of(|it: Self| $crate::args::options!(@type it.$field $(, $default)?)))
        ),*]) => |args| Self { $($field: $crate::args::options!(@read args $(, $default)?)),* };
    })*};
    (@type $field:expr) => { $field };
    (@type $field:expr, $default:expr) => { Some($field) };
    (@read $args:ident) => { $crate::args::Arg::read($args) };
    (@read $args:ident, $default:expr) => { <Option<_> as $crate::args::Arg>::read($args).unwrap_or($default) };
}

/// Lets an enum cross as one of these strings.
macro_rules! choices {
    ($($type:ty { $($name:literal => $variant:ident),* })*) => {$($crate::args::args! {
        $type as $crate::Shape::Value([$(stringify!($name)),*].join(" | ")) => |args| match $crate::args::Arg::read(args) {
            $($name => Self::$variant,)*
            other => panic!("{other} is no choice"),
        };
    })*};
}

pub(crate) use {args, choices, options};

pub(crate) fn shape_of<'a, Struct, Field: Arg<'a>>(_: impl Fn(Struct) -> Field) -> Shape {
    Field::shape()
}

args! {
    &'a Io as Shape::Context => |args| args.io;
    &'a Thread as Shape::Context => |args| args.thread;
    Project<'a> as Shape::value("string") => |args| Project::new(args.io, Arg::read(args));
    f64 as Shape::value("number") => |args| match args.values.next() {
        Some(Value::Number(number)) => *number,
        _ => panic!("an argument is no number"),
    };
    u32 as f64::shape() => |args| f64::read(args) as Self;
    u64 as f64::shape() => |args| f64::read(args) as Self;
    usize as f64::shape() => |args| f64::read(args) as Self;
    bool as Shape::value("boolean") => |args| f64::read(args) == 1.0;
    &'a [u8] as Shape::value("string | Uint8Array") => |args| match args.values.next() {
        Some(Value::Bytes(bytes)) => bytes,
        _ => panic!("an argument is neither text nor bytes"),
    };
    &'a str as Shape::value("string") => |args| str::from_utf8(Arg::read(args)).expect("text is UTF-8");
    Fence<'a> as Shape::value("string") => |args| Fence(Arg::read(args));
    Json<'a> as Shape::value("JsonText") => |args| Json::trusted(Arg::read(args));
    Vec<String> as Shape::Strings => |args| Json::read(args).items().into_iter().filter_map(Json::string).collect();
}

impl<'a, T: Arg<'a>> Arg<'a> for Option<T> {
    fn shape() -> Shape {
        Shape::Optional(Box::new(T::shape()))
    }

    fn read(args: &mut Args<'a>) -> Self {
        args.values.next_if(|value| matches!(value, Value::Null)).is_none().then(|| T::read(args))
    }
}
