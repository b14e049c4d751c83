use construe_agent::extract::Extractor;
use construe_agent::web::{Firecrawl, ReadError, WebClient};
use construe_agent::{HttpErrorKind, JobLog, Prompt, Task};
use serde_json::{Value, json};

use crate::mock_server::*;

const PAGE: &str = "https://stats.example/liga/pedri";
const MIRROR_PATH: &str = "/mirror/stats.example/liga/pedri";

fn list_sources() -> [String; 1] {
    ["https://stats.example/liga".to_owned()]
}

pub fn reply_scrape(url: &str, status_code: u16, mut data: Value) -> MockResponse {
    data["metadata"] = json!({ "sourceURL": PAGE, "url": url, "statusCode": status_code });
    reply_json(200, json!({ "success": true, "data": data }))
}

#[tokio::test]
async fn follows_redirects_only_within_the_sources() {
    let server = MockServer::start().await;
    let reader = server.create_reader(true);
    server.set_responses(MIRROR_PATH, [reply_json(503, json!({})), reply_redirect("2026#top")]);
    server.set_responses("/mirror/stats.example/liga/2026", [reply_html("<p>12 goals")]);
    let page = reader.read(PAGE, &list_sources()).await.unwrap();
    assert_eq!((page.url.as_str(), page.text()), ("https://stats.example/liga/2026", "12 goals"));

    for outside in ["../forum", "//other.example/liga", &format!("{}/inner", server.url)] {
        server.set_responses(MIRROR_PATH, [reply_redirect(outside)]);
        let error = reader.read(PAGE, &list_sources()).await.unwrap_err();
        let target = outside.rsplit('/').next().unwrap();
        assert!(matches!(&error, ReadError::RedirectNotAllowed(url) if url.ends_with(target)), "{error}");
    }
    assert_eq!(reader.read("https://stats.example/forum", &list_sources()).await, Err(ReadError::NotAllowed));
    for path in ["/mirror/stats.example/forum", "/mirror/other.example/liga", "/inner"] {
        assert!(server.get_requests(path).is_empty(), "{path}");
    }
    server.set_responses(MIRROR_PATH, [reply_redirect("pedri")]);
    assert_eq!(reader.read(PAGE, &list_sources()).await, Err(ReadError::TooManyRedirects(10)));
}

#[tokio::test]
async fn refuses_a_name_that_resolves_to_a_private_address() {
    let server = MockServer::start().await;
    assert_eq!(
        server.create_reader(false).read(PAGE, &list_sources()).await,
        Err(HttpErrorKind::PrivateAddress.into())
    );
    // A devnet exempts only its own demo names.
    let other = ["https://stats.test".to_owned()];
    assert_eq!(server.create_reader(true).read(&other[0], &other).await, Err(HttpErrorKind::PrivateAddress.into()));

    let firecrawl = Some(Firecrawl::new(&server.url, None).unwrap());
    let web = WebClient { reader: server.create_reader(false), firecrawl, searxng: None };
    assert_eq!(web.read(PAGE, &list_sources()).await, Err(HttpErrorKind::PrivateAddress.into()));
    assert!(server.get_requests("/v2/scrape").is_empty());
}

#[tokio::test]
async fn follows_the_redirects_that_real_sites_send() {
    let server = MockServer::start().await;
    server.set_responses("/mirror/stats.example/liga/f%C3%A4hre", [reply_html("<p>12 goals")]);
    let refresh = reply_html("<meta http-equiv=Refresh content=\"0; URL='fähre'\">Redirecting");
    let redirects = ["fähre", "f%C3%A4hre", "http://stats.example/liga/fähre"].map(reply_redirect);
    for redirect in redirects.into_iter().chain([refresh]) {
        server.set_responses(MIRROR_PATH, [redirect]);
        let page = server.create_reader(true).read(PAGE, &list_sources()).await.unwrap();
        assert_eq!((page.url.as_str(), page.text()), ("https://stats.example/liga/fähre", "12 goals"));
    }
}

#[tokio::test]
async fn follows_a_redirect_to_the_www_host_through_the_mirror() {
    let (server, target) = (MockServer::start().await, "https://www.stats.example/liga/pedri");
    server.set_responses(MIRROR_PATH, [reply_redirect(target)]);
    server.set_responses("/mirror/www.stats.example/liga/pedri", [reply_html("<p>12 goals")]);
    let page = server.create_reader(true).read(PAGE, &list_sources()).await.unwrap();
    assert_eq!((page.url.as_str(), page.text()), (target, "12 goals"));
}

#[tokio::test]
async fn returns_a_cookie_only_to_its_host_and_within_one_read() {
    let server = MockServer::start().await;
    let (reader, sources) = (server.create_reader(true), [PAGE.to_owned(), "https://other.example".to_owned()]);
    let set_cookie = add_header(reply_redirect("pedri"), "set-cookie", "seen=1; Path=/; Secure");
    server.set_responses(MIRROR_PATH, [set_cookie, reply_redirect("https://other.example/")]);
    server.set_responses("/mirror/other.example/", [reply_html("<p>12 goals")]);
    for _ in 0..2 {
        reader.read(PAGE, &sources).await.unwrap();
    }
    let list_cookies = |path| -> Vec<_> {
        server.get_requests(path).iter().map(|request| request.headers.get("cookie").cloned()).collect()
    };
    assert_eq!(list_cookies(MIRROR_PATH), [None, Some("seen=1".parse().unwrap()), None]);
    assert_eq!(list_cookies("/mirror/other.example/"), [None, None]);
}

#[tokio::test]
async fn lists_each_allowed_link_once() {
    let server = MockServer::start().await;
    let links = "<base href=/liga/2026/><a href=gavi#top>Gavi</a><a href=gavi>Again</a><a href=/forum>No</a>\
        <a href=//b.example>No</a><a hidden href=trap>No</a><iframe src=table></iframe>";
    server.set_responses(MIRROR_PATH, [reply_html(links)]);
    let links = server.create_reader(true).read(PAGE, &list_sources()).await.unwrap().list_links(&list_sources());
    let links: Vec<_> = links.iter().map(|link| (link.url.as_str(), link.label.as_str())).collect();
    assert_eq!(
        links,
        [("https://stats.example/liga/2026/gavi", "Gavi"), ("https://stats.example/liga/2026/table", "")]
    );
}

#[tokio::test]
async fn omits_max_age_for_a_firecrawl_build_that_rejects_it() {
    let server = MockServer::start().await;
    let rejection = reply_json(400, json!({ "success": false, "error": "Unrecognized key in body" }));
    server.set_responses("/v2/scrape", [rejection, reply_scrape(PAGE, 200, json!({ "markdown": "12 goals" }))]);
    let firecrawl = Firecrawl::new(&server.url, None).unwrap();
    assert_eq!(firecrawl.read(PAGE, &list_sources(), &Extractor::in_process()).await.unwrap().text(), "12 goals");
    let max_ages: Value =
        server.get_requests("/v2/scrape").iter().map(|request| request.body["maxAge"].clone()).collect();
    assert_eq!(max_ages, json!([0, null]));
}

#[tokio::test]
async fn requests_an_uncached_page_from_firecrawl_and_checks_its_final_url() {
    let server = MockServer::start().await;
    let firecrawl = Firecrawl::new(&format!("{}/v2/", server.url), Some("fc-key")).unwrap();
    let content = json!({ "rawHtml": "<p><b>12</b> goals", "markdown": "**12** goals" });
    let replies = [
        reply_json(429, json!({ "error": "Request rate limit exceeded." })),
        reply_scrape(PAGE, 200, content.clone()),
        reply_scrape("https://other.example/", 200, content.clone()),
        reply_scrape(PAGE, 404, content),
        reply_json(401, json!({ "success": false, "error": "Unauthorized" })),
    ];
    server.set_responses("/v2/scrape", replies);
    let read = async || firecrawl.read(PAGE, &list_sources(), &Extractor::in_process()).await;
    assert_eq!(read().await.unwrap().text(), "12 goals");
    assert_eq!(read().await, Err(ReadError::RedirectNotAllowed("https://other.example/".into())));
    assert_eq!(read().await.unwrap_err().to_string(), "the site answered with HTTP 404");
    assert_eq!(read().await.unwrap_err().to_string(), "Firecrawl answered with HTTP 401");

    let request = &server.get_requests("/v2/scrape")[0];
    assert_eq!(request.headers["authorization"], "Bearer fc-key");
    let formats = ["rawHtml", "markdown"];
    let expected = json!({ "url": PAGE, "formats": formats, "maxAge": 0, "skipTlsVerification": false, "onlyMainContent": false, "timeout": 18_000 });
    assert_eq!(request.body, expected);
}

async fn take_snapshot(server: &MockServer, passage: &str) -> Value {
    let text = format!("<url>{PAGE}</url>\n<passage>{passage}</passage>\n");
    let prompt = Prompt::Agent { text, max_turns: 10 };
    let task = Task { prompt, model: "unused".to_owned(), max_tokens: 1, seed: 0, seat: 0 };
    serde_json::from_str(&server.create_agents(false).run(&task, &JobLog::default()).await.unwrap().answer).unwrap()
}

#[tokio::test]
async fn a_snapshot_copies_around_the_passage_or_says_why_not() {
    let server = MockServer::start().await;
    let page = reply_html("<h1>News</h1><p>Pedri  &gt; Gavi.<p>Más tarde");
    let shell = reply_html("<nav><a href=/liga>Liga</a></nav><div id=root></div><script src=app.js></script>");
    server.set_responses(MIRROR_PATH, [page.clone(), page, reply_redirect("//other.example/pedri"), shell]);
    let found = json!({ "status": "FOUND", "excerpt": "# News Pedri > Gavi. Más tarde" });
    assert_eq!(take_snapshot(&server, "Pedri &gt; Gavi").await, found);
    assert_eq!(take_snapshot(&server, "an absent passage").await, json!({ "status": "ABSENT" }));
    for cause in ["a redirect", "a script shell"] {
        assert_eq!(take_snapshot(&server, "Pedri &gt; Gavi").await, json!({ "status": "UNREADABLE" }), "{cause}");
    }
    assert!(server.get_requests(COMPLETIONS).is_empty());
}

#[tokio::test]
async fn a_snapshot_finds_every_passage_that_research_can_cite() {
    let server = MockServer::start().await;
    let table = "<table><tr><td>Skarn Line<td>2026<td>96.4%</table>";
    let page = format!("<p>Results<h2>Ferries</h2><ul><li>On time<li>Late</ul>{table}<p>渡輪準時\n到達港口");
    server.set_responses(MIRROR_PATH, [reply_html(&page)]);
    for passage in ["Skarn Line 2026 96.4%", "Skarn Line | 2026 96.4%", "Results Ferries On time", "準時到達港口"]
    {
        let snapshot = take_snapshot(&server, passage).await;
        assert!(snapshot["excerpt"].as_str().is_some_and(|text| text.contains(passage)), "{passage}: {snapshot}");
    }
    let moved_cell = take_snapshot(&server, "Skarn Line | | 2026").await;
    let expected = "| Skarn Line | 2026 [The filing cites this in its own layout: Skarn Line | | 2026 ] | 96.4% |";
    assert!(moved_cell["excerpt"].as_str().unwrap().contains(expected), "{moved_cell}");
    assert_eq!(take_snapshot(&server, "Skarn Line 202696.4%").await, json!({ "status": "ABSENT" }));
}
