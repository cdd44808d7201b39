//! The macro that each part of the table is written in.

use std::pin::Pin;

use codex_pair_core::sys::Result;

use crate::args::Args;
use crate::envelope::Encoded;

/// A call under way, which ends in its value.
type Body<'a> = Pin<Box<dyn Future<Output = Result<Encoded>> + Send + 'a>>;

/// A call's name, and what begins it.
pub(crate) type Call = (&'static str, for<'a> fn(Args<'a>) -> Body<'a>);

/// Defines `CALLS` and `signatures` for a list of functions. A body is async, and its `?` throws in JavaScript.
macro_rules! calls {
    ($($(#[$only:meta])? fn $name:ident($($param:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        #[allow(clippy::semicolon_if_nothing_returned, reason = "a body's value is its call's, `()` too")]
        pub(crate) const CALLS: &[$crate::table::Call] = &[$($(#[$only])? (stringify!($name), |mut args| {
            Box::pin(async move {
                $(let $param: $type = $crate::args::Arg::read(&mut args);)*
                assert!(args.values.next().is_none(), "too many arguments");
                let result: $result = $body;
                Ok($crate::envelope::Encode::encode(result))
            })
        })),*];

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
