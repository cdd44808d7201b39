//! Frees the locks of a call that panicked. Their holder lives on, so nobody else could ever take them.
//!
//! On WASM a panic is a trap, and runs no destructor. So a call's claims are listed here for as long as it is
//! being polled, and whatever is still listed when the binding has caught a panic belongs to the call that died.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use codex_pair_core::sys::{Io, NotedClaim, locked};

thread_local! {
    static BEING_POLLED: RefCell<Vec<Arc<Mutex<Vec<NotedClaim>>>>> = const { RefCell::new(Vec::new()) };
}

/// Runs `call`, and leaves its claims for [`clean_up`] if it panics.
pub(crate) async fn watch<T>(io: &Io, call: impl Future<Output = T>) -> T {
    let mut call = pin!(call);
    poll_fn(|context| {
        BEING_POLLED.with_borrow_mut(|calls| calls.push(io.claims.clone()));
        let poll = call.as_mut().poll(context);
        BEING_POLLED.with_borrow_mut(Vec::pop);
        poll
    })
    .await
}

/// Removes the claims of the calls that have panicked on this system thread.
pub(crate) async fn clean_up(io: &Io) {
    for call in BEING_POLLED.take() {
        let claims = std::mem::take(&mut *locked(&call));
        for claim in claims {
            io.remove_abandoned(claim).await;
        }
    }
}
