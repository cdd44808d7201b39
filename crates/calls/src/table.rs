//! The macro that each part of the table is written in.

use std::pin::Pin;

use codex_pair_core::format::JsonBuf;
use codex_pair_core::sys::Result;

pub(crate) type Body<'a> = Pin<Box<dyn Future<Output = Result<JsonBuf>> + Send + 'a>>;

/// Defines `find` and `signatures` for a list of functions. A body is async, and its `?` throws in JavaScript.
///
/// Each is a future of its own, because V8 compiles WASM function by function, and a hook should pay
/// only for the calls that it makes.
macro_rules! calls {
    ($($(#[$only:meta])? fn $name:ident($($param:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        #[allow(clippy::semicolon_if_nothing_returned, reason = "a body's value is its call's, `()` too")]
        pub(crate) fn find<'a>(name: &str, mut args: $crate::args::Args<'a>) -> Option<$crate::table::Body<'a>> {
            match name {
                $($(#[$only])? stringify!($name) => Some(Box::pin(async move {
                    $(let $param: $type = $crate::args::Arg::read(&mut args);)*
                    assert!(args.values.next().is_none(), "too many arguments");
                    let result: $result = $body;
                    Ok(codex_pair_core::format::json::to_json(&result))
                })),)*
                _ => None,
            }
        }

        pub(crate) fn signatures(types: &mut $crate::Types) -> Vec<$crate::Signature> {
            vec![$($(#[$only])? $crate::Signature {
                name: stringify!($name),
                params: vec![$((stringify!($param), <$type as $crate::args::Arg>::shape())),*],
                result: types.name::<$result>(),
            }),*]
        }
    };
}
pub(crate) use calls;
