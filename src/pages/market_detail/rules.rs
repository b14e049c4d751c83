//! The market's immutable terms and its trust assumptions.

use construe_protocol::deployment::Backend;
use construe_protocol::terms::Terms;
use leptos::prelude::*;

use crate::components::executors::{OPERATOR_TRUST_NOTICE, render_executors};
use crate::components::schedule::list_schedule_rows;
use crate::components::{
    button, copyable_hash, description_list, reactive_view, render_framework_link, source_link, time_with_countdown,
    untrusted_text,
};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::market::MarketState;
use crate::state::route::Page;

/// Longer criteria are collapsed, so that the chart stays in view.
const MAX_EXPANDED_CHARS: usize = 280;
const MAX_EXPANDED_LINES: usize = 4;

/// The criteria, which open the page.
pub(super) fn render_rules(terms: &Terms) -> AnyView {
    let criteria = match terms.criteria.as_str() {
        "" => "The creator set no rules, so the framework alone decides.",
        criteria => criteria,
    };
    let is_long = criteria.chars().count() > MAX_EXPANDED_CHARS || criteria.lines().count() > MAX_EXPANDED_LINES;
    let is_collapsed = RwSignal::new(is_long);
    let toggle = is_long.then(|| {
        reactive_view(move || {
            let label = if is_collapsed.get() { "Show all rules" } else { "Show less" };
            button("quiet", label, move || is_collapsed.set(!is_collapsed.get_untracked()))
        })
    });
    let get_class = move || if is_collapsed.get() { "rationale collapsed" } else { "rationale" }.to_owned();
    view! {
        <section class="criteria" aria-label="Rules">
            <h2 class="eyebrow">"Rules"</h2>
            <p class=get_class>{untrusted_text(criteria)}</p>
            {toggle}
        </section>
    }
    .into_any()
}

/// The Terms tab.
pub(super) fn render_terms(MarketState { market, .. }: &MarketState) -> AnyView {
    let terms = &market.terms;
    let sources = terms
        .source_allowlist
        .iter()
        .map(|source| view! { <div>{source_link(source, source.trim_start_matches("https://"))}</div> }.into_any());
    let closes = u64::from(terms.resolution_time);
    let mut rows = vec![
        ("Framework", view! { {render_framework_link(terms.framework_id)}" "{copyable_hash(terms.framework_id)} }.into_any()),
        ("Sources", sources.collect::<Vec<_>>().into_any()),
        ("Subjects", untrusted_text(&terms.dossier_subjects.join("\n"))),
        ("Evidence as of", view! { {time_with_countdown(closes)}<div class="muted">{format::format_utc(closes).replace('T', " ").replace('Z', " UTC")}</div> }.into_any()),
    ];
    rows.extend(list_schedule_rows(terms));
    rows.extend([
        ("Model", untrusted_text(&terms.model)),
        ("Dispute window", untrusted_text(&format::format_duration(terms.dispute_window.into()))),
        ("Trading fee", untrusted_text(&format::format_bps(terms.fee_bps.into()))),
        ("Creator", copyable_hash(market.pool.creator)),
    ]);
    let operators = (get_chain().deployment.backend == Backend::Operator).then(render_executors);
    view! {
        <div class="stack rules">
            {description_list(rows)}
            <div class="stack tight"><h3>"Who resolves it"</h3><p class="small muted prose">{describe_trust_assumptions()}</p>{operators}</div>
            <div class="row">
                <a class="button" href=Page::Create.to_href_with(&[("copy", &market.id.to_string())])>"Copy under another framework"</a>
                {crate::components::judge_preview::render_market_preview(terms)}
            </div>
        </div>
    }
    .into_any()
}

fn describe_trust_assumptions() -> String {
    let deployment = &get_chain().deployment;
    let judge = match deployment.backend {
        _ if deployment.devnet.as_ref().is_some_and(|devnet| devnet.simulated_judge) => {
            "On this devnet, plain rules stand in for the research agent and the judge."
        }
        Backend::Ritual => {
            "You trust Ritual's executors to run the model faithfully in their enclaves, and the sources to be right."
        }
        Backend::Operator => OPERATOR_TRUST_NOTICE,
    };
    format!(
        "{judge} The contracts have no owner, and nobody can edit these terms. Your browser checks that the procedure was followed."
    )
}
