//! The audit code that is in the lazy wasm chunk. The shell owns the chunk, and registers its loader here.

use std::cell::Cell;

use construe_protocol::audit::CourtAudit;
use construe_protocol::bundle::Bundle;
use construe_protocol::judging::rules::Rules;
use construe_protocol::market::LensDecoder;
use construe_protocol::version::Protocol;
use futures::future::LocalBoxFuture;

use super::{AuditError, AuditResult, BundleSummary, Tamper};

/// Call these only through [`load_lazy_exports`]: a direct call links the function into the first chunk.
pub(crate) struct LazyAuditExports {
    pub audit_bundle: fn(&str, Option<Tamper>) -> AuditResult,
    pub describe_bundle: fn(&Bundle) -> BundleSummary,
    pub court: &'static CourtAudit,
    pub get_rules: fn(Protocol) -> &'static Rules,
    pub get_lens_decoder: fn(Protocol) -> &'static LensDecoder,
}

type Loader = fn() -> LocalBoxFuture<'static, Result<&'static LazyAuditExports, AuditError>>;

thread_local! {
    static LOADER: Cell<Option<Loader>> = const { Cell::new(None) };
}

/// The page and the worker each call this at startup.
pub(crate) fn set_lazy_loader(loader: Loader) {
    LOADER.set(Some(loader));
}

/// Fetches the lazy chunk if it is not loaded yet.
pub(super) fn load_lazy_exports() -> LocalBoxFuture<'static, Result<&'static LazyAuditExports, AuditError>> {
    LOADER.get().expect("the lazy chunk's loader is set at startup")()
}
