//! From the bytes of a response to the text that a passage is checked against.

use std::io::Read;

use construe_agent::HttpErrorKind;
use construe_agent::extract::ExtractError;
use construe_agent::web::{Page, ReadError};
use flate2::Compression;
use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
use rand::prelude::*;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use crate::mock_server::*;

const MAX_BODY_BYTES: usize = 16 << 20;

async fn read_response(response: MockResponse) -> Result<Page, ReadError> {
    let (server, sources) = (MockServer::start().await, ["https://stats.example/page".to_owned()]);
    server.set_responses("/mirror/stats.example/page", [response]);
    server.create_reader(true).read(&sources[0], &sources).await
}

async fn read_html(html: &str) -> Page {
    read_response(reply_html(html)).await.unwrap()
}

async fn assert_texts(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(read_html(html).await.text(), *expected, "{html}");
    }
}

fn read_all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    read_all(GzEncoder::new(bytes, Compression::fast()))
}

fn build_pdf(content: &str) -> String {
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
        &format!("<</Length {}>>\nstream\n{content}\nendstream", content.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        "<</ModDate(D:20270105090000Z)>>",
    ];
    let (mut pdf, mut xref) = ("%PDF-1.4\n".to_owned(), "xref\n0 7\n0000000000 65535 f \n".to_owned());
    for (index, object) in objects.iter().enumerate() {
        xref += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{} 0 obj\n{object}\nendobj\n", index + 1);
    }
    format!("{pdf}{xref}trailer\n<</Size 7/Root 1 0 R/Info 6 0 R>>\nstartxref\n{}\n%%EOF\n", pdf.len())
}

#[tokio::test]
async fn decodes_by_bom_then_header_then_meta_then_content() {
    let text = "スカーン線の定時運航率は96.4%でした。";
    let encode = |head: &str| encoding_rs::SHIFT_JIS.encode(&format!("{head}<p>{text}")).0.into_owned();
    let late_meta = format!("<!--{}--><meta charset=x-sjis>", " ".repeat(2_000));
    for (content_type, body) in [
        ("text/html; charset=\"Shift_JIS\"", encode("<meta charset=utf-8>")),
        ("text/html", encode(&late_meta)),
        ("text/html", encode("<meta http-equiv=Content-Type content='text/html; charset=Shift_JIS'>")),
        ("text/html", encode("")),
        ("text/html", format!("<meta charset=utf-16><p>{text}").into_bytes()),
        ("text/html; charset=iso-8859-1", format!("\u{feff}<p>{text}").into_bytes()),
        ("text/csv", format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ] {
        assert_eq!(read_response(reply_body(content_type, body)).await.unwrap().text(), text, "{content_type}");
    }
}

#[tokio::test]
async fn decompresses_each_content_encoding() {
    let html = b"<p>12 goals".as_slice();
    let compress_zstd = |bytes: &[u8]| compress_to_vec(bytes, CompressionLevel::Fastest);
    // An uncompressed meta-block of 11 bytes, and an empty last one.
    let brotli = [&[0xa0, 0x00, 0x10], html, &[0x03]].concat();
    for (encoding, body) in [
        ("GZIP", compress_gzip(html)),
        ("deflate", read_all(ZlibEncoder::new(html, Compression::fast()))),
        ("deflate", read_all(DeflateEncoder::new(html, Compression::fast()))),
        ("br", brotli.clone()),
        ("zstd", [compress_zstd(&html[..5]), compress_zstd(&html[5..])].concat()),
        ("br, gzip", compress_gzip(&brotli)),
        ("utf-8", html.to_vec()),
    ] {
        let response = add_header(reply_body("text/html", body), "content-encoding", encoding);
        assert_eq!(read_response(response).await.unwrap().text(), "12 goals", "{encoding}");
    }
}

#[tokio::test]
async fn rejects_an_oversized_or_corrupt_body() {
    let oversized = reply_body("text/html", vec![b'x'; MAX_BODY_BYTES + 1]);
    assert_eq!(read_response(oversized).await, Err(HttpErrorKind::TooLarge(MAX_BODY_BYTES).into()));

    let read_gzip =
        |body: Vec<u8>| read_response(add_header(reply_body("text/html", body), "content-encoding", "gzip"));
    let megabyte = compress_gzip(&vec![b'x'; 1 << 20]);
    assert_eq!(read_gzip(megabyte.repeat(1_000)).await, Err(ExtractError::TooLarge(MAX_BODY_BYTES).into()));
    let result = read_gzip(megabyte[..megabyte.len() / 2].to_vec()).await;
    assert!(matches!(result, Err(ReadError::Extract(ExtractError::Decompression(_)))), "{result:?}");
}

#[tokio::test]
async fn reads_the_text_layer_and_dates_of_a_pdf() {
    let pdf = build_pdf("BT /F1 12 Tf 72 720 Td (Skarn Line) Tj 100 0 Td (2) Tj 50 0 Td (96.4%) Tj ET");
    for content_type in ["application/pdf", "application/octet-stream"] {
        let page = read_response(reply_body(content_type, pdf.clone())).await.unwrap();
        assert_eq!(page.text(), "Skarn Line 2 96.4%");
        assert_eq!(page.list_dates().last().unwrap(), "modified: 2027-01-05");
    }
    assert_eq!(read_response(reply_body("application/pdf", build_pdf(""))).await, Err(ReadError::NoText));
    let result = read_response(reply_body("application/pdf", "%PDF-1.4")).await;
    assert!(matches!(result, Err(ReadError::Extract(ExtractError::Pdf(_)))), "{result:?}");
}

#[tokio::test]
async fn marks_structure_and_omits_markup() {
    let html = "<title>Liga</title><style>p{}</style><h1>Goals &amp; assists</h1><script>if (a<b) say('<p>no</p>')</script>\
        <!-- no --><p>Pe<b>dri</b>\n has <a href='/p'>12<sup>3</sup> goals</a><svg/>.<ul><li>One<li><li><p>Two</ul>\
        <pre>a 1\nb 2</pre><p>punc&shy;tu\u{200b}al\u{e0041}\u{202e}ity <ruby>船<rt>ふね</rt></ruby>";
    assert_texts(&[(html, "Liga\n# Goals & assists\nPedri has 12^3 goals.\n* One\n* Two\na 1\nb 2\npunctuality 船")])
        .await;
}

#[tokio::test]
async fn omits_hidden_and_struck_text() {
    for html in [
        "<del>no</del><s>no</s><strike>no</strike>yes",
        "<p hidden>no<p style='color:red; DISPLAY: none !important'>no<p style=visibility:hidden>no<p>yes",
        "<p style='text-decoration:underline line-through'>no<p style=opacity:0>no<p style=left:-9999px>no<p>yes",
        "<div style=font-size:0>no<p>no<p style=font-size:12px>yes</div>",
        "<style>p.tab.on{display:block} .tab,a:hover,#x>b{display:none}</style><p class=tab>no<p class='tab on'>yes<p id=x><b>no",
        "<style>/* a */ @layer base{p:not([lang]){display:none}} @media print{p{display:none}}</style><p>no<p lang=en>yes",
        "<style>body{display:none}</style><p class=hidden>no<p class='hidden md:block'>yes",
        "<template>no</template><dialog>no</dialog><p style='opacity:0;transform:scale(0)'>yes",
    ] {
        assert_eq!(read_html(html).await.text(), "yes", "{html}");
    }
}

#[tokio::test]
async fn separates_numbers_in_adjacent_elements_but_not_parts_of_one_token() {
    assert_texts(&[
        ("<span>Skarn Line</span><span>2</span><span>96.4%</span><span>7</span>", "Skarn Line 2 96.4% 7"),
        ("<b>2</b><b>96.4%</b>", "2 96.4%"),
        ("2<span>96.4%</span> 3<img>4 <del>8</del><ins>9</ins>", "2 96.4% 3 4 9"),
        ("<b>9</b>6.4% <span>96</span><span>.4</span><span>%</span>", "96.4% 96.4%"),
        ("<span>T</span><span>he</span> CO<sub>2</sub> on the 1<sup>st</sup>", "The CO2 on the 1st"),
        ("20<!-- -->26 and 96.4<sup>2</sup>", "2026 and 96.4^2"),
    ])
    .await;
}

#[tokio::test]
async fn a_table_row_keeps_its_labels() {
    let page = read_html(
        "<table><thead><tr><th rowspan=2>Operator<th colspan=2>On time<tr><th>Year<th>Rate<tbody>\
         <tr><td rowspan=2><p>Skarn<br>Line<td>2025<td>81.0%<tr><td>2026<td>96.4%\
         <tr><td>Tern<td style=visibility:hidden>x<td>70%<tr hidden><td>No</table>",
    )
    .await;
    let expected = [
        "| Operator | On time |",
        "| Operator | Year | Rate |",
        "| Operator: Skarn Line | On time Year: 2025 | On time Rate: 81.0% |",
        "| Operator: Skarn Line | On time Year: 2026 | On time Rate: 96.4% |",
        "| Operator: Tern | | On time Rate: 70% |",
    ];
    assert_eq!(page.text(), expected.join("\n"));
    assert!(page.contains(expected[3]) && page.contains("Skarn Line 2026 96.4%"));

    assert_texts(&[
        ("<table><tr><th>Name<td>Pedri<tr><th>Goals<td>12</table>", "| Name | Pedri |\n| Goals | 12 |"),
        ("<table><tr><td><h1>News</h1><table><tr><td>1<td>2</table><td>Menu</table>", "# News\n| 1 | 2 |\nMenu"),
        ("<div role=table><div role=row><div role=cell>1</div><div role=cell>2</div></div></div>", "| 1 | 2 |"),
    ])
    .await;
}

#[tokio::test]
async fn a_passage_may_differ_only_in_typography() {
    let page =
        read_html("<p>Pedri’s&nbsp;rate is &gt; 2.<table><tr><td>Pedri<td>12</table><p>他进了十二\n个球。").await;
    for passage in ["Pedri's  rate\nis > 2.", "rate is &gt; 2", "| Pedri | 12 |", "Pedri 12", "十二个球"] {
        assert!(page.contains(passage), "{passage}");
    }
    for passage in ["", " | ", "Pedri's rate is 2.", "pedri 12", "12 Pedri"] {
        assert!(!page.contains(passage), "{passage}");
    }
}

#[tokio::test]
async fn a_passage_may_not_cut_a_word_or_number() {
    let page =
        read_html("An unbeaten run: 15 goals in all, 2.5 assists, -3 points, a crowd of 40,500, a fee of 7&nbsp;500.")
            .await;
    for passage in
        ["beaten run", "5 goals in all", "5 assists", "3 points", "a crowd of 40", "unbeaten run: 1", "a fee of 7"]
    {
        assert!(!page.contains(passage), "{passage}");
    }
    assert!(page.contains("15 goals in all, 2.5 assists, -3 points, a crowd of 40,500, a fee of 7 500"));
}

#[tokio::test]
async fn deep_nesting_needs_no_recursion() {
    assert_eq!(read_html(&("<span>".repeat(20_000) + "deep")).await.text(), "deep");
}

#[tokio::test]
async fn random_markup_yields_clean_text() {
    let fragments: Vec<_> =
        "<table>,</table>,<tr>,<th colspan=3>,<td rowspan=0>,<td rowspan=2>,<th>,<thead>,<caption>,\
        <div role=cell>,<p role=row>,<i role=grid>,</div>,<nav>,</nav>,<pre>,<a href=x>,</a>,<sup>,<li>,<p hidden>,\
        <td style=opacity:0>,12,語,\u{1},\u{2},\u{200b}"
            .split(',')
            .collect();
    let (server, mut rng) = (MockServer::start().await, StdRng::seed_from_u64(1));
    let reader = server.create_reader(true);
    let sources = ["https://stats.example/page".to_owned()];
    for _ in 0..300 {
        let html: String = (0..40).map(|_| *fragments.choose(&mut rng).unwrap()).collect();
        server.set_responses("/mirror/stats.example/page", [reply_html(&format!("<p>start</p>{html}"))]);
        let page = reader.read(&sources[0], &sources).await.unwrap();
        assert!(page.text().starts_with("start") && !page.text().contains(['\u{1}', '\u{2}', '\u{200b}']), "{html}");
    }
}
