//! Hash routes, such as `#/market/3?on=devnet&tab=rules`. A gateway serves only files, so paths cannot be routes.

use std::sync::OnceLock;

use alloy_primitives::{Address, B256};
use leptos::prelude::*;

use crate::platform::router::{self, format_fragment, get_query_param, navigate_to, with_query_param};
use crate::platform::{browser, scroll};
use crate::state::chain::try_get_chain;
use crate::state::deployments;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Page {
    Markets,
    Market(u64),
    /// A market's read-only card.
    Embed(u64),
    /// Without an address, the connected account's.
    Portfolio(Option<Address>),
    Verify(u64),
    VerifyFile,
    Settings,
    Notifications,
    About,
    Create,
    Frameworks,
    Framework(B256),
    Studio,
    Court,
    Case(u64),
    /// A market's cases and its vote.
    Dispute(u64),
    NotFound,
}

impl Page {
    fn parse(path: &str) -> Option<Self> {
        let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        Some(match segments[..] {
            [] => Self::Markets,
            ["market", id] => Self::Market(id.parse().ok()?),
            ["embed", id] => Self::Embed(id.parse().ok()?),
            ["market", id, "verify"] => Self::Verify(id.parse().ok()?),
            ["market", id, "dispute"] => Self::Dispute(id.parse().ok()?),
            ["court"] => Self::Court,
            ["case", id] => Self::Case(id.parse().ok()?),
            ["verify"] => Self::VerifyFile,
            ["settings"] => Self::Settings,
            ["notifications"] => Self::Notifications,
            ["about"] => Self::About,
            ["portfolio"] => Self::Portfolio(None),
            ["portfolio", address] => Self::Portfolio(Some(address.parse().ok()?)),
            ["create"] => Self::Create,
            ["frameworks"] => Self::Frameworks,
            ["framework", id] => Self::Framework(id.parse().ok()?),
            ["studio"] => Self::Studio,
            _ => return None,
        })
    }

    fn to_path(&self) -> String {
        match self {
            Self::Markets | Self::NotFound => "/".to_owned(),
            Self::Market(id) => format!("/market/{id}"),
            Self::Embed(id) => format!("/embed/{id}"),
            Self::Verify(id) => format!("/market/{id}/verify"),
            Self::Dispute(id) => format!("/market/{id}/dispute"),
            Self::Court => "/court".to_owned(),
            Self::Case(id) => format!("/case/{id}"),
            Self::VerifyFile => "/verify".to_owned(),
            Self::Settings => "/settings".to_owned(),
            Self::Notifications => "/notifications".to_owned(),
            Self::About => "/about".to_owned(),
            Self::Create => "/create".to_owned(),
            Self::Frameworks => "/frameworks".to_owned(),
            Self::Framework(id) => format!("/framework/{id}"),
            Self::Studio => "/studio".to_owned(),
            Self::Portfolio(None) => "/portfolio".to_owned(),
            Self::Portfolio(Some(address)) => format!("/portfolio/{address}"),
        }
    }

    pub fn needs_deployment(&self) -> bool {
        !matches!(self, Self::About | Self::VerifyFile | Self::Studio | Self::NotFound)
    }

    /// The id of the market that this page displays.
    pub fn get_market_id(&self) -> Option<u64> {
        match self {
            Self::Market(id) | Self::Embed(id) | Self::Verify(id) | Self::Dispute(id) => Some(*id),
            _ => None,
        }
    }

    pub fn to_href(&self) -> String {
        self.to_href_with(&[])
    }

    /// The link with query `params`. It always names the deployment, because market ids are per deployment.
    pub fn to_href_with(&self, params: &[(&str, &str)]) -> String {
        let deployment = try_get_chain().map_or("", |chain| &chain.deployment.id);
        let query = [("on", deployment)].into_iter().chain(params.iter().copied());
        format_fragment(
            &self.to_path(),
            &query.fold(String::new(), |query, (key, value)| with_query_param(&query, key, value)),
        )
    }

    pub fn navigate(&self) {
        navigate_to(&self.to_href());
    }
}

struct Route {
    page: RwSignal<Page>,
    query: RwSignal<String>,
}

fn get_route() -> &'static Route {
    static ROUTE: OnceLock<Route> = OnceLock::new();
    ROUTE.get_or_init(|| {
        let (page, query) = read_route();
        Route { page: RwSignal::new(page), query: RwSignal::new(query) }
    })
}

pub(crate) fn initialize_router() {
    let route = get_route();
    scroll::initialize_scroll();
    let initial_id = untrack(|| get_param("on"));
    browser::add_window_listener("hashchange", move |_| {
        let (page, query) = read_route();
        let (requested_id, open) = (get_query_param(&query, "on"), try_get_chain().map(|chain| &chain.deployment.id));
        let requested =
            deployments::find_deployment(deployments::list_deployments(), &requested_id).ok().map(|found| &found.id);
        if requested != open || (open.is_none() && requested_id != initial_id) {
            return browser::reload_page();
        }
        scroll::switch_history_entry();
        if page != route.page.get_untracked() {
            route.page.set(page);
            window().scroll_to_with_x_and_y(0.0, 0.0);
            browser::focus_element("main");
        }
        route.query.set(query);
    });
}

pub fn get_current_page() -> Page {
    get_route().page.get()
}

/// The query parameter `key`, or an empty string. It is reactive.
pub fn get_param(key: &str) -> String {
    get_query_param(&get_route().query.read(), key)
}

/// Sets the query parameter `key` without adding a history entry. An empty `value` removes it.
pub fn set_param(key: &str, value: &str) {
    let query = with_query_param(&get_route().query.get_untracked(), key, value);
    let href = format_fragment(&get_route().page.get_untracked().to_path(), &query);
    router::replace_fragment(&href);
    get_route().query.set(query);
}

fn read_route() -> (Page, String) {
    let (path, query) = router::read_fragment();
    (Page::parse(&path).unwrap_or(Page::NotFound), query)
}
