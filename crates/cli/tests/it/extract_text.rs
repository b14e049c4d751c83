//! The subprocess in which the agents convert a page to text.

use axum::Router;
use axum::routing::get;
use construe_agent::extract::{ExtractError, Extractor};
use construe_agent::web::{PageReader, ReadError};
use tokio::net::TcpListener;

/// Returns a PDF whose page draws a form that draws itself, which overflows the parser's stack.
fn build_recursive_pdf() -> String {
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R/Resources<</XObject<</X 4 0 R>>>>>>",
        "<</Subtype/Form/Length 5>>\nstream\n/X Do\nendstream",
    ];
    let (mut pdf, mut xref) = ("%PDF-1.4\n".to_owned(), "xref\n0 5\n0000000000 65535 f \n".to_owned());
    for (index, object) in objects.iter().enumerate() {
        xref += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    format!("{pdf}{xref}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", pdf.len())
}

#[tokio::test]
async fn a_parser_crash_fails_only_its_page() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mirror_url = format!("http://{}", listener.local_addr().unwrap());
    let routes = Router::new()
        .route("/stats.example/report.pdf", get(async || build_recursive_pdf()))
        .route("/stats.example/page", get(async || "12 goals"));
    tokio::spawn(axum::serve(listener, routes).into_future());

    let extractor = Extractor::with_worker(env!("CARGO_BIN_EXE_construe").into(), &["extract-text"]);
    let (reader, sources) = (PageReader::new(Some(&mirror_url), extractor).unwrap(), ["https://stats.example".into()]);
    let result = reader.read("https://stats.example/report.pdf", &sources).await;
    assert!(matches!(result, Err(ReadError::Extract(ExtractError::Crashed(_)))), "{result:?}");
    assert_eq!(reader.read("https://stats.example/page", &sources).await.unwrap().text(), "12 goals");
}
