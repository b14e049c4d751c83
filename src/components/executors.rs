//! The executors that users of the operator back end have to trust.

use construe_client::contracts::executors::{ExecutorClient, ExecutorState};
use construe_client::rpc::RpcError;
use construe_protocol::deployment::MIN_INDEPENDENT_EXECUTORS;
use construe_protocol::version::Protocol;
use leptos::prelude::*;

use super::{Tone, copyable_hash, description_list, notice, untrusted_text};
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;

pub const OPERATOR_TRUST_NOTICE: &str = "You trust these executors with the result. They run the research and the judge on \
    their own machines, and nothing proves which model they ran or which pages they read. Nobody can add one.";

/// Renders the executors and models that the oracle lists now. It is empty on Ritual.
pub fn render_executors() -> AnyView {
    let Ok(client) = ExecutorClient::new(get_chain().rpc.clone(), &get_chain().deployment) else {
        return ().into_any();
    };
    let lists = Remote::once(move || {
        let client = client.clone();
        async move { Ok::<_, RpcError>((client.list_executors().await?, client.list_models().await?)) }
    });
    lists.render(|lists| render_lists(&lists.0, &lists.1))
}

fn render_lists(executors: &[ExecutorState], models: &[String]) -> AnyView {
    let (active, removed): (Vec<&ExecutorState>, _) = executors.iter().partition(|executor| executor.is_active);
    let render_keys = |executors: &[&ExecutorState]| {
        let keys = executors.iter().map(|executor| view! { <div>{copyable_hash(executor.cold_key)}</div> }.into_any());
        keys.collect::<Vec<_>>().into_any()
    };
    let mut rows = vec![("Executors", render_keys(&active)), ("Their models", untrusted_text(&models.join(", ")))];
    if !removed.is_empty() {
        rows.push(("Removed by a majority", render_keys(&removed)));
    }
    let has_independent_panels =
        get_chain().deployment.protocol != Protocol::V1 && active.len() >= MIN_INDEPENDENT_EXECUTORS;
    let independence = if has_independent_panels {
        view! { <p class="small muted">"No single executor can decide or block a result. A majority can."</p> }
            .into_any()
    } else {
        notice(Tone::Warn, "You trust one party: a single executor can decide or block a result here.")
    };
    view! { <div class="stack tight">{independence}{description_list(rows)}</div> }.into_any()
}
