//! The oracle's balance, and the form that tops it up.

use alloy_primitives::U256;
use construe_client::contracts::v1;
use construe_client::rpc::Block;
use construe_protocol::abi::RitualOracle;
use construe_protocol::amount;
use leptos::prelude::*;

use crate::components::{Field, description_list, untrusted_text};
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::format;
use crate::wallet::{self, Action};

const BALANCE_POLL_SECONDS: u32 = 15;
const NATIVE_DECIMALS: u8 = 18;
const TOP_UP_NOTICE: &str = "This is a gift. It pays for other people's jobs too, and nobody can withdraw it.";

pub fn render_balance_panel() -> AnyView {
    let float = Remote::polled(BALANCE_POLL_SECONDS, || async {
        let (rpc, oracle) = (&get_chain().rpc, get_chain().deployment.contracts.oracle);
        let (free, earmarked) = (RitualOracle::availableBalanceCall {}, RitualOracle::reservedBalanceCall {});
        let protocol = get_chain().deployment.protocol;
        futures::try_join!(
            v1::call_contract(rpc, protocol, oracle, &free, Block::Latest),
            v1::call_contract(rpc, protocol, oracle, &earmarked, Block::Latest)
        )
    });
    let figures = float.render(|float| {
        let render_balance = |wei| untrusted_text(&format::format_native_balance(wei));
        description_list(vec![
            ("Available balance", render_balance(float.0)),
            ("Reserved for running jobs", render_balance(float.1)),
        ])
    });
    view! { {figures} {render_top_up_form()} }.into_any()
}

fn render_top_up_form() -> AnyView {
    let (input, is_submitted) = (RwSignal::new(String::new()), RwSignal::new(false));
    let parsed = move || amount::parse(&input.get(), NATIVE_DECIMALS);
    let get_error = move || match parsed() {
        _ if !is_submitted.get() && input.read().is_empty() => None,
        Ok(U256::ZERO) => Some("Enter more than zero.".to_owned()),
        parsed => parsed.err().map(|error| error.to_string()),
    };
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        is_submitted.set(true);
        let Some(wei) = untrack(parsed).ok().filter(|wei| !wei.is_zero()) else { return };
        let action = Action::from_call("Top up the oracle", wallet::get_call_builder().top_up_oracle(wei));
        wallet::review_and_sign(action.with_note(TOP_UP_NOTICE), move |_| {
            is_submitted.try_set(false);
            input.try_set(String::new());
        });
    };
    let field = Field::new("Amount", input)
        .hint(TOP_UP_NOTICE)
        .error(get_error)
        .render_amount(&get_chain().deployment.native_symbol);
    view! { <form class="stack tight" on:submit=submit>{field}<button class="button">"Top up"</button></form> }
        .into_any()
}
