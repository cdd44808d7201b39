//! Keeps a large future out of the one that awaits it.

use std::hint::black_box;
use std::pin::{Pin, pin};

/// `future`, compiled as a function of its own.
///
/// V8 counts a WASM function's whole size at each return and each loop, and optimises it once the count is
/// high. For a waiter's loop with all its branches inlined, that costs more than the wait.
pub(crate) async fn outlined<T>(future: impl Future<Output = T> + Send) -> T {
    let future: Pin<&mut (dyn Future<Output = T> + Send)> = pin!(future);
    black_box(future).await
}
