//! `#/about`: how trading, rounds, disputes, credit and the audit work.

mod diagrams;

use construe_protocol::audit::{CAVEAT, TrustLevel};
use construe_protocol::version::Protocol;
use leptos::prelude::*;

use crate::components::{Tone, heading, notice, recorded_market_link};
use crate::state::chain::try_get_chain;
use crate::state::route::Page;

/// A title, its paragraphs, and the function that renders what follows them.
type Section = (&'static str, &'static [&'static str], Option<fn() -> AnyView>);

const SECTIONS: [Section; 6] = [
    (
        "Trading",
        &[
            "A share pays 1 if its outcome wins and 0 if it loses, so a price of 0.64 reads as a 64% chance. A pool \
             offers to buy and sell: buying raises the price, and a larger order moves it further. The fee goes to \
             those who fund the pool, who can lose nearly all that they put in.",
            "A limit order names your price instead, and waits in the order book until someone takes it. Every trade \
             gets the best prices of the pool and the book. The pool closes first; the book trades until the closing \
             time. Shares cannot be sent to anyone else.",
        ],
        None,
    ),
    (
        "Rounds",
        &[
            "After the close and a delay, anyone can start a round, and is paid for it. Two AI researchers gather \
             evidence from the sources that the market allows. Three AI judges then apply the framework to that \
             evidence, without seeing each other. To pick a winner, a judge must quote the evidence word for word.",
            "If all three agree, that is the verdict. Otherwise up to two more rounds follow, each with new research \
             and five judges, of whom three must agree. An outage decides nothing. Where the market allows it, anyone \
             can post a bond to ask for a ruling before the close.",
        ],
        None,
    ),
    (
        "Disputes",
        &[
            "A verdict is only a proposal until its dispute window ends. In that time anyone can post a bond and tell \
             the court why it is wrong, with passages from the web as evidence. Anyone can join, on either side.",
            "Three AI judges hear the case. If all three reject the verdict, or someone appeals, five more review it, \
             and it changes only if four of them reject it. If the result changes, you get your bond back, and \
             those who opened the case or gave evidence that the court used share a reward. You lose the bond if the \
             verdict is upheld, and half of it if the court cannot decide. The court's fee is not returned.",
            "Where the deployment has a voting token, one vote of its holders can follow, and needs two thirds to \
             change the result. After that the result is final. There is no owner, pause or upgrade key.",
        ],
        None,
    ),
    (
        "Credit",
        &[
            "Until a market is final, you can take out no more cash than you put in. Profit from a sale waits as credit. \
           Spend it in that market, or collect it with the result. You can also sell it at a discount, to someone who \
           then bears the risk of a refund.",
        ],
        Some(diagrams::render_credit_example),
    ),
    (
        "Refunds",
        &[
            "A market is unresolvable if three rounds name no winner, if a dispute ends that way, or if no verdict comes \
           before the timeout, which is 30 days after the close or later. Everyone then gets back exactly what they put \
           in, minus what they took out. Shares and credit are cancelled. Holding profit as credit is what makes this \
           exact.",
        ],
        None,
    ),
    (
        "What you trust",
        &[
            "Your browser rebuilds what each judge was asked, recounts their answers, and compares the contracts' code \
             with this release. If anything differs, this site signs nothing for that market.",
            CAVEAT,
            "You still trust those who run the AI to use the model that they name and to copy sources faithfully, the \
             chain, and whoever served you this page. Prices and balances are as the node that you read from reports \
             them. The header shows how well the checked data is confirmed:",
        ],
        Some(render_trust_levels),
    ),
];

pub fn render_page() -> AnyView {
    let render_paragraph = |text: &&'static str| view! { <p>{*text}</p> }.into_any();
    let render_section = |(title, texts, render_figure): Section| {
        let paragraphs: Vec<_> = texts.iter().map(render_paragraph).collect();
        let figure = render_figure.map(|render| render());
        view! { <section class="topic"><h2>{title}</h2><div class="stack prose">{paragraphs}{figure}</div></section> }
            .into_any()
    };
    let protocol_notice = try_get_chain().filter(|chain| chain.deployment.protocol == Protocol::V1).map(|_| {
        notice(
            Tone::Info,
            "The open deployment runs the older protocol 1. It has one researcher and one judge, an earlier court, and \
             no order book. This page describes protocol 2.",
        )
    });
    view! {
        <article class="stack loose">
            <div class="stack prose">
                {heading("How Construe works")}
                <p>"Some questions have no scoreboard: who matters more to a team, or whether a policy worked. Here, each \
                    market publishes its rules for weighing the evidence before anyone trades. Those rules are its \
                    framework. Two markets can ask one question under different frameworks, and end differently."</p>
                {protocol_notice}
            </div>
            {diagrams::render_lifecycle()}
            {Vec::from(SECTIONS.map(render_section))}
            <div class="row">
                <a class="button primary" href=Page::Markets.to_href()>"See the markets"</a>
                {recorded_market_link()}
            </div>
        </article>
    }
    .into_any()
}

fn render_trust_levels() -> AnyView {
    let render_level = |(trust, description): (TrustLevel, &'static str)| {
        view! { <li><strong>{trust.label()}". "</strong>{description}</li> }.into_any()
    };
    let levels = [
        (TrustLevel::Proven, "Two nodes agree on a block, and a cryptographic proof ties the data to that block."),
        (TrustLevel::CrossChecked, "Two nodes gave the same data."),
        (TrustLevel::SingleSource, "Only one node answered, and it could lie. You can add another in Settings."),
    ];
    view! { <ul class="list">{Vec::from(levels.map(render_level))}</ul> }.into_any()
}
