//! The diagrams are lists of text that CSS lays out, so that a screen reader gets the same content.

use leptos::prelude::*;

use crate::components::icon;

struct Stage {
    symbol: &'static str,
    title: &'static str,
    summary: &'static str,
    steps: &'static [Step],
}

/// A title, a description, the number of judges, and how many of them must agree.
type Step = (&'static str, &'static str, u32, u32);

const STAGES: [Stage; 4] = [
    Stage {
        symbol: "chart",
        title: "Trade",
        summary: "The question, framework and sources are fixed first.",
        steps: &[
            ("Buy", "The price is the market's estimate of the chance.", 0, 0),
            ("Sell", "You are paid now, but any profit waits as credit.", 0, 0),
        ],
    },
    Stage {
        symbol: "search",
        title: "Judge",
        summary: "After the close, AI judges rule on researched evidence.",
        steps: &[
            ("Round 1", "A verdict if all 3 agree.", 3, 3),
            ("Round 2", "If not: 3 of 5, a day later.", 5, 3),
            ("Round 3", "If not: 3 of 5, or unresolvable.", 5, 3),
        ],
    },
    Stage {
        symbol: "scales",
        title: "Dispute",
        summary: "Only if someone posts a bond against the verdict.",
        steps: &[
            ("Hearing", "If all 3 reject it, or on appeal, a review follows.", 3, 3),
            ("Review", "4 of 5 can change the result.", 5, 4),
            ("Vote", "Token holders, if there are any.", 0, 0),
        ],
    },
    Stage {
        symbol: "flag",
        title: "Get paid",
        summary: "Once the result is final, you claim what you are owed.",
        steps: &[
            ("With a winner", "Each winning share pays 1. Credit is paid too.", 0, 0),
            ("If unresolvable", "Everyone gets their own money back. Credit is cancelled.", 0, 0),
        ],
    },
];

pub(super) fn render_lifecycle() -> AnyView {
    let render_stage = |Stage { symbol, title, summary, steps }: Stage| {
        view! {
            <li>
                <h2>{icon(symbol)}{title}</h2>
                <p class="muted">{summary}</p>
                <ul>{steps.iter().map(render_step).collect::<Vec<_>>()}</ul>
                {icon("arrow")}
            </li>
        }
        .into_any()
    };
    view! {
        <figure class="stack tight">
            <ol class="lifecycle">{Vec::from(STAGES.map(render_stage))}</ol>
            <figcaption class="small muted">"A market from start to finish. Each dot is a judge, and the filled ones must agree."</figcaption>
        </figure>
    }
    .into_any()
}

fn render_step(&(title, description, judge_count, required_count): &Step) -> AnyView {
    let render_judge =
        |index: u32| view! { <i class=if index < required_count { "required" } else { "" }></i> }.into_any();
    view! {
        <li>
            <strong>{title}</strong>" "
            <span class="judges" aria-hidden="true">{(0..judge_count).map(render_judge).collect::<Vec<_>>()}</span>
            <p>{description}</p>
        </li>
    }
    .into_any()
}

pub(super) fn render_credit_example() -> AnyView {
    view! {
        <figure class="stack tight small">
            <figcaption class="muted">"You paid 100.00, the price rose, and you sell for 131.40:"</figcaption>
            <div class="credit-example">
                <p class="plain"><strong>"100.00"</strong>" to your wallet now"</p>
                <p class="accent"><strong>"31.40"</strong>" as credit"</p>
            </div>
        </figure>
    }
    .into_any()
}
