//! A background task that can be cancelled.

use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use leptos::prelude::*;

use super::browser::spawn;

/// Holds at most one task, and cancels it when its reactive owner is disposed.
#[derive(Clone, Copy, Default)]
pub struct TaskSlot(StoredValue<Option<AbortOnDrop>>);

struct AbortOnDrop(AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl TaskSlot {
    /// Cancels the previous task, and starts `task`.
    pub fn start(self, task: LocalBoxFuture<'static, ()>) {
        let (task, handle) = abortable(task);
        self.0.set_value(Some(AbortOnDrop(handle)));
        spawn(async {
            let _ = task.await;
        });
    }

    /// Drops the task, which aborts its pending requests.
    pub fn cancel(self) {
        self.0.set_value(None);
    }
}
