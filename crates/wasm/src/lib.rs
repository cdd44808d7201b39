//! The WASM binding. It knows no call by name: see `codex-pair-calls`.
//!
//! JavaScript pushes values onto one stack, then calls [`start`] to make them a call's name and arguments,
//! or [`resume`] to make them the answers that a call waits for. Either runs the call until it has ended or
//! asked for more ops, and gives the address of a [report](report). The other side is `js/backend/wasm/`.
//!
//! The module imports nothing and has no generated glue. V8 starts its optimising compiler for the first
//! import, and the two together cost a hook two milliseconds.

#![allow(unsafe_code, reason = "`no_mangle` counts as such")]

mod host;
mod report;

use std::cell::{Cell, RefCell};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use codex_pair_calls::{Job, Thread, Value};

use self::host::WasmHost;

/// The default allocator is one large function, which V8 goes on optimising while a hook wants to exit.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

static THREAD: OnceLock<Arc<Thread>> = OnceLock::new();

thread_local! {
    static STACK: Cell<Vec<Value>> = const { Cell::new(Vec::new()) };
    /// The calls that wait for answers, by the small numbers that JavaScript gave them.
    static WAITING: RefCell<Vec<Option<Job>>> = const { RefCell::new(Vec::new()) };
}

/// Readies the module. In an envelope's place it reports the version and table hash that the build set.
#[unsafe(no_mangle)]
pub extern "C" fn attach(pid: u32, windows: bool) -> *const f64 {
    THREAD.get_or_init(|| Arc::new(Thread::new(pid, windows)));
    report::deliver(option_env!("CODEX_PAIR_VERSION").unwrap_or("unknown").to_owned())
}

fn push(value: Value) {
    let mut stack = STACK.take();
    stack.push(value);
    STACK.set(stack);
}

/// Pushes `null`.
#[unsafe(no_mangle)]
pub extern "C" fn push_null() {
    push(Value::Null);
}

/// Pushes a number.
#[unsafe(no_mangle)]
pub extern "C" fn push_number(number: f64) {
    push(Value::Number(number));
}

/// Pushes `len` bytes, and gives their address for JavaScript to fill.
#[unsafe(no_mangle)]
pub extern "C" fn push_bytes(len: usize) -> *mut u8 {
    let mut bytes = vec![0; len];
    let address = bytes.as_mut_ptr();
    push(Value::Bytes(bytes));
    address
}

/// Forgets what a panic or a push that threw has left half done.
#[unsafe(no_mangle)]
pub extern "C" fn recover() {
    STACK.take();
    report::forget_ops();
}

/// Begins a call under the free number `id`. The other parameters stand for the host's clocks and randomness.
#[unsafe(no_mangle)]
pub extern "C" fn start(id: usize, now: f64, monotonic: f64, random: f64) -> *const f64 {
    let mut values = STACK.take();
    let name = values.remove(0).into_text();
    let thread = THREAD.get().expect("the module is attached").clone();
    host::enter(None, now, monotonic, random);
    advance(id, codex_pair_calls::start(name, values, Arc::new(WasmHost), thread))
}

/// Answers the ops that call `id` has asked for.
#[unsafe(no_mangle)]
pub extern "C" fn resume(id: usize, now: f64, monotonic: f64, random: f64) -> *const f64 {
    host::enter(Some(STACK.take()), now, monotonic, random);
    advance(id, WAITING.with_borrow_mut(|waiting| waiting[id].take()).expect("the call is waiting"))
}

fn advance(id: usize, mut job: Job) -> *const f64 {
    if let Poll::Ready(envelope) = job.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        return report::deliver(envelope);
    }
    WAITING.with_borrow_mut(|waiting| {
        if waiting.len() <= id {
            waiting.resize_with(id + 1, || None);
        }
        waiting[id] = Some(job);
    });
    report::deliver(String::new())
}
