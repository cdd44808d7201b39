//! The napi-rs binding. It knows no call by name: see `codex-pair-calls`.
//!
//! A sync call runs straight through on the caller's thread. An async one runs on a libuv worker until
//! it has to sleep, and is then parked here while JavaScript waits on a timer: a sleeping worker would
//! fill one of libuv's four threads and hold up `process.exit`.

mod host;
mod run;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use codex_pair_calls::{Thread, Value};
use codex_pair_core::sys::{Code, Reply};
use napi::bindgen_prelude::{AsyncTask, FromNapiValue, Function, Uint8ArraySlice, Unknown};
use napi::{Env, Error, Result, Task, ValueType};
use napi_derive::napi;

use self::host::Wait;
use self::run::{Progress, Run};

thread_local! {
    static THREAD: Arc<Thread> = Arc::new(Thread::new(std::process::id(), cfg!(windows)));
    static PARKED: RefCell<HashMap<u32, Run>> = RefCell::default();
    static LAST_PARKED: Cell<u32> = const { Cell::new(0) };
}

/// The package's version and the hash of its call table, which the build sets.
#[napi]
pub fn version() -> &'static str {
    option_env!("CODEX_PAIR_VERSION").unwrap_or("unknown")
}

/// Readies the addon for this thread. Call it once, before anything else.
#[napi]
pub fn attach(env: Env) -> Result<()> {
    // A panic reaches the caller as an error. It must not also print into a hook's stderr.
    std::panic::set_hook(Box::new(|_| {}));
    // A terminated worker thread runs no `finally`, so its locks are released here.
    env.add_env_cleanup_hook(THREAD.with(Arc::clone), |thread| {
        drop(Run::new("release_all_locks".to_owned(), Vec::new(), thread).finish(|_| f64::NAN));
    })?;
    Ok(())
}

/// Runs a call to its end on this thread, and gives its envelope.
#[napi]
pub fn call(name: String, args: Vec<Unknown<'_>>, parse_date: Function<'_, String, f64>) -> Result<String> {
    begin(name, args)?.finish(|text| parse_date.call(text).unwrap_or(f64::NAN)).map_err(Error::from_reason)
}

/// Runs a call on a worker. It resolves to the envelope, or to `{"sleep":ms,"parked":id}`.
#[napi]
pub fn start(name: String, args: Vec<Unknown<'_>>) -> Result<AsyncTask<RunTask>> {
    Ok(AsyncTask::new(RunTask(Some(begin(name, args)?))))
}

/// Goes on with a parked call, after its sleep or because the caller's signal has `aborted` it.
#[napi]
pub fn wake(parked: u32, aborted: bool) -> Result<AsyncTask<RunTask>> {
    let run = PARKED.with_borrow_mut(|runs| runs.remove(&parked));
    let run = run.ok_or_else(|| Error::from_reason("no such call is parked"))?;
    Ok(AsyncTask::new(RunTask(Some(run.answer(if aborted { Err(Code::Aborted) } else { Ok(Reply::Done) })))))
}

fn begin(name: String, args: Vec<Unknown<'_>>) -> Result<Run> {
    let args = args.into_iter().map(to_value).collect::<Result<_>>()?;
    Ok(Run::new(name, args, THREAD.with(Arc::clone)))
}

fn to_value(value: Unknown<'_>) -> Result<Value> {
    Ok(match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Null,
        ValueType::Boolean => Value::Number(u8::from(bool::from_unknown(value)?).into()),
        ValueType::Number => Value::Number(f64::from_unknown(value)?),
        ValueType::String => String::from_unknown(value)?.into(),
        _ => Value::Bytes(Uint8ArraySlice::from_unknown(value)?.to_vec()),
    })
}

/// The part of an async call up to its next sleep.
pub struct RunTask(Option<Run>);

impl Task for RunTask {
    type Output = Progress;
    type JsValue = String;

    fn compute(&mut self) -> Result<Progress> {
        self.0.take().ok_or("a task ran twice".to_owned()).and_then(Run::advance).map_err(Error::from_reason)
    }

    fn resolve(&mut self, _: Env, progress: Progress) -> Result<String> {
        Ok(match progress {
            Progress::Done(envelope) => envelope,
            Progress::Waiting(_, Wait::ParseDate { .. }) => {
                return Err(Error::from_reason("only a sync call reads dates"));
            }
            Progress::Waiting(run, Wait::Sleep { ms }) => {
                let id = LAST_PARKED.get().wrapping_add(1);
                LAST_PARKED.set(id);
                PARKED.with_borrow_mut(|runs| runs.insert(id, run));
                format!(r#"{{"sleep":{ms},"parked":{id}}}"#)
            }
        })
    }
}
