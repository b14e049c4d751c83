//! Data fetched from the network, with its loading, failed and ready states.
//!
//! Values are held as `dyn Any`, so that the wasm has one copy of this code for all value types.

mod polling;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::error::Error;
use std::marker::PhantomData;
use std::rc::Rc;
use std::time::Duration;

use construe_client::transport::now;
use futures::future::LocalBoxFuture;
use leptos::prelude::*;

pub use self::polling::refresh_all;
pub(crate) use self::polling::{CountingTransport, run_poll_loop};
use crate::platform::browser::spawn;

type FetchFuture = LocalBoxFuture<'static, Result<Rc<dyn Any>, Box<dyn Error>>>;

struct Fetcher {
    fetch: Box<dyn Fn() -> FetchFuture>,
    is_equal: fn(&dyn Any, &dyn Any) -> bool,
    poll_interval: Duration,
    /// The last value. It is retained while a fetch for new inputs is pending.
    value: RefCell<Option<Rc<dyn Any>>>,
    value_changed: ArcTrigger,
    is_ready: ArcRwSignal<bool>,
    error_message: ArcRwSignal<Option<String>>,
    /// Responses can arrive out of order. One whose sequence number is below `min_sequence` is dropped.
    last_sequence: Cell<u64>,
    min_sequence: Cell<u64>,
    requested_at: Cell<Duration>,
    fetched_at: Cell<Duration>,
}

impl Fetcher {
    fn start_fetch(self: &Rc<Self>) -> impl Future<Output = ()> + use<> {
        let (response, sequence, fetcher) = ((self.fetch)(), self.last_sequence.get() + 1, Rc::downgrade(self));
        self.last_sequence.set(sequence);
        self.requested_at.set(now());
        async move {
            let result = response.await;
            if let Some(fetcher) = fetcher.upgrade().filter(|fetcher| sequence >= fetcher.min_sequence.get()) {
                fetcher.min_sequence.set(sequence + 1);
                fetcher.store_result(result);
            }
        }
    }

    fn store_result(&self, result: Result<Rc<dyn Any>, Box<dyn Error>>) {
        let failure = result.as_ref().err().map(ToString::to_string);
        if failure.is_some() || self.error_message.read_untracked().is_some() {
            self.error_message.set(failure);
        }
        let Ok(value) = result else { return };
        self.fetched_at.set(now());
        if !self.value.borrow().as_ref().is_some_and(|old| (self.is_equal)(&**old, &*value)) {
            self.value.replace(Some(value));
            self.value_changed.notify();
        }
        if !self.is_ready.get_untracked() {
            self.is_ready.set(true);
        }
    }

    fn is_pending(&self) -> bool {
        self.min_sequence.get() <= self.last_sequence.get()
    }

    fn get_due_time(&self) -> Duration {
        self.requested_at.get() + self.poll_interval
    }
}

/// A [`Remote`] with its value type erased.
#[derive(Clone, Copy)]
pub(crate) struct RemoteHandle(StoredValue<Rc<Fetcher>, LocalStorage>);

impl RemoteHandle {
    fn new(fetch: Box<dyn Fn() -> FetchFuture>, same: fn(&dyn Any, &dyn Any) -> bool, seconds: Option<u32>) -> Self {
        let fetcher = Rc::new(Fetcher {
            fetch,
            is_equal: same,
            poll_interval: Duration::from_secs(seconds.unwrap_or_default().into()),
            value: RefCell::default(),
            value_changed: ArcTrigger::new(),
            is_ready: ArcRwSignal::default(),
            error_message: ArcRwSignal::default(),
            last_sequence: Cell::default(),
            min_sequence: Cell::default(),
            requested_at: Cell::default(),
            fetched_at: Cell::default(),
        });
        if seconds.is_some() {
            polling::register_fetcher(&fetcher);
        }
        let handle = Self(StoredValue::new_local(fetcher));
        Effect::new(move |previous_run: Option<()>| {
            let fetcher = handle.0.get_value();
            fetcher.min_sequence.set(fetcher.last_sequence.get() + 1);
            if previous_run.is_some() && fetcher.is_ready.get_untracked() {
                fetcher.is_ready.set(false);
            }
            spawn(fetcher.start_fetch());
        });
        handle
    }

    fn get_current_value(self) -> Option<Rc<dyn Any>> {
        self.0.try_get_value()?.is_ready.get().then(|| self.get_last_value())
    }

    fn get_last_value(self) -> Rc<dyn Any> {
        let fetcher = self.0.get_value();
        fetcher.value_changed.track();
        fetcher.value.borrow().clone().expect("`Loaded` is created only after the first value")
    }

    /// Whether there is a value for the current inputs. It is reactive.
    pub(crate) fn is_ready(self) -> bool {
        self.0.get_value().is_ready.get()
    }

    /// The time since the last successful fetch.
    pub(crate) fn get_age(self) -> Duration {
        now().saturating_sub(self.0.get_value().fetched_at.get())
    }

    pub(crate) fn get_error(self) -> Option<String> {
        self.0.try_get_value()?.error_message.get()
    }

    pub(crate) fn refetch(self) {
        if let Some(fetcher) = self.0.try_get_value() {
            spawn(untrack(|| fetcher.start_fetch()));
        }
    }
}

/// A fetch owned by the view that created it. It restarts on a change to any signal that `fetch` reads before its
/// `async` block.
pub struct Remote<T>(pub(crate) RemoteHandle, PhantomData<fn() -> T>);

/// A [`Remote`] that has a value.
pub struct Loaded<T>(pub(crate) Remote<T>);

impl<T> Copy for Remote<T> {}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Loaded<T> {}

impl<T> Clone for Loaded<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: 'static> Remote<T> {
    /// Fetches without polling, for immutable data.
    pub fn once<E, F>(fetch: impl Fn() -> F + 'static) -> Self
    where
        E: Error + 'static,
        F: Future<Output = Result<T, E>> + 'static,
    {
        Self(RemoteHandle::new(erase_type(fetch), |_, _| false, None), PhantomData)
    }

    /// Refetches after each of the user's transactions, and otherwise at most once every `seconds`.
    pub fn polled<E, F>(seconds: u32, fetch: impl Fn() -> F + 'static) -> Self
    where
        T: PartialEq,
        E: Error + 'static,
        F: Future<Output = Result<T, E>> + 'static,
    {
        let same = |old: &dyn Any, new: &dyn Any| old.downcast_ref::<T>() == new.downcast_ref();
        Self(RemoteHandle::new(erase_type(fetch), same, Some(seconds)), PhantomData)
    }

    /// Sets a `value` to use until the first fetch completes.
    pub fn set_cached_value(self, value: T, fetched_at: Duration) {
        let fetcher = self.0.0.get_value();
        fetcher.store_result(Ok(Rc::new(value)));
        fetcher.fetched_at.set(fetched_at);
    }

    pub fn get(self) -> Option<Rc<T>> {
        self.0.get_current_value()?.downcast().ok()
    }

    /// The error message of the latest fetch, if it failed.
    pub fn get_error(self) -> Option<String> {
        self.0.get_error()
    }

    pub fn refetch(self) {
        self.0.refetch();
    }
}

impl<T: 'static> Loaded<T> {
    pub fn get(self) -> Rc<T> {
        self.0.0.get_last_value().downcast().expect("a fetcher stores values of one type")
    }
}

fn erase_type<T: 'static, E, F>(fetch: impl Fn() -> F + 'static) -> Box<dyn Fn() -> FetchFuture>
where
    E: Error + 'static,
    F: Future<Output = Result<T, E>> + 'static,
{
    Box::new(move || {
        let response = fetch();
        Box::pin(async { Ok(Rc::new(response.await?) as Rc<dyn Any>) })
    })
}
