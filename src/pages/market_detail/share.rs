//! The Share dialog: a market's link, its image and the HTML that embeds it.

use leptos::prelude::*;

use super::share_image::draw_image;
use crate::audit;
use crate::components::{Tone, copy_button, dialog, icon, notice, reactive_view};
use crate::platform::browser;
use crate::platform::remote::Loaded;
use crate::state::market::MarketState;
use crate::state::route::Page;

pub(super) fn render_dialog(state: Loaded<MarketState>, is_open: RwSignal<bool>) -> AnyView {
    let market = &state.get().market;
    let link = browser::to_absolute_url(&Page::Market(market.id).to_href());
    let embed_href = Page::Embed(market.id).to_href();
    let snippet = format_snippet(&browser::to_absolute_url(&embed_href), &market.terms.question);
    let (preview, download) = match draw_image(&state.get()) {
        Ok(data_url) => (
            view! { <img class="share-image" src=data_url.clone() alt="An image with the question, the price and the chart" /> }.into_any(),
            Some(view! { <a class="button" href=data_url download=format!("construe-market-{}.png", market.id)>{icon("download")}"Save image"</a> }.into_any()),
        ),
        Err(_) => (notice(Tone::Warn, "This browser could not draw the image."), None),
    };
    let content = view! {
        {reactive_view(move || audit::render_warning(&state.get().market, Some(&state.get().journal)))}
        {preview}
        <div class="pair">{copy_button("Copy link", link)}{download}</div>
        <div class="stack tight">
            <h3>"Embed"</h3>
            <p class="small muted">"A live card for your own page. Each reader's browser checks its question and result. It cannot connect a wallet."</p>
            <pre class="snippet" tabindex="0" role="group" aria-label="Embed code">{snippet.clone()}</pre>
            <div class="pair">
                {copy_button("Copy code", snippet)}
                <a class="button" href=embed_href target="_blank">{icon("external")}"Preview"</a>
            </div>
        </div>
    };
    dialog("Share", move || is_open.set(false), content.into_any())
}

fn format_snippet(url: &str, question: &str) -> String {
    format!(
        "<iframe src=\"{}\" title=\"{}\" width=\"480\" height=\"400\" style=\"max-width:100%;border:0\" loading=\"lazy\" \
         sandbox=\"allow-scripts allow-same-origin allow-popups allow-popups-to-escape-sandbox\"></iframe>",
        escape_attribute(url),
        escape_attribute(question)
    )
}

/// Escapes all but plain characters, so that `text` also stays text in a page that is a template or Markdown.
fn escape_attribute(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character.is_alphanumeric() || " #,-./:=?".contains(character) {
            true => escaped.push(character),
            false => escaped += &format!("&#{};", u32::from(character)),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_cannot_leave_its_attribute() {
        let snippet = format_snippet("https://a.example/#/embed/1?on=b&c", "\"><b> {{é}}\n");
        let expected = r#"<iframe src="https://a.example/#/embed/1?on=b&#38;c" title="&#34;&#62;&#60;b&#62; &#123;&#123;é&#125;&#125;&#10;" "#;
        assert!(snippet.starts_with(expected), "{snippet}");
    }
}
