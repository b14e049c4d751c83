//! Universal links that open a page in a mobile wallet's built-in browser.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Every character except those that RFC 3986 calls unreserved.
const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

fn encode_component(text: &str) -> String {
    utf8_percent_encode(text, URL_COMPONENT).to_string()
}

/// Returns each wallet's name and its link to `page_url`, in the format that the wallet documents.
pub(super) fn build_deep_links(page_url: &str) -> [(&'static str, String); 5] {
    let encoded_url = encode_component(page_url);
    // MetaMask takes the URL unencoded and without its scheme, so the page's fragment is the link's own.
    let schemeless_url = page_url.split_once("://").map_or(page_url, |(_, rest)| rest);
    let okx_link = encode_component(&format!("okx://wallet/dapp/url?dappUrl={encoded_url}"));
    let referrer = encode_component(page_url.split_once('#').map_or(page_url, |(site_url, _)| site_url));
    [
        ("MetaMask", format!("https://link.metamask.io/dapp/{schemeless_url}")),
        ("Base (Coinbase)", format!("https://go.cb-w.com/dapp?cb_url={encoded_url}")),
        ("Trust Wallet", format!("https://link.trustwallet.com/open_url?coin_id=60&url={encoded_url}")),
        ("OKX Wallet", format!("https://web3.okx.com/download?deeplink={okx_link}")),
        ("Phantom", format!("https://phantom.app/ul/browse/{encoded_url}?ref={referrer}")),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_preserve_the_fragment_its_parameters_and_its_escapes() {
        let links = build_deep_links("https://a-b.example/ipfs/cid/#/?on=x&q=1+2%26");
        let encoded_url = "https%3A%2F%2Fa-b.example%2Fipfs%2Fcid%2F%23%2F%3Fon%3Dx%26q%3D1%2B2%2526";
        let okx_link = format!("okx%3A%2F%2Fwallet%2Fdapp%2Furl%3FdappUrl%3D{}", encoded_url.replace('%', "%25"));
        let expected = [
            "https://link.metamask.io/dapp/a-b.example/ipfs/cid/#/?on=x&q=1+2%26".to_owned(),
            format!("https://go.cb-w.com/dapp?cb_url={encoded_url}"),
            format!("https://link.trustwallet.com/open_url?coin_id=60&url={encoded_url}"),
            format!("https://web3.okx.com/download?deeplink={okx_link}"),
            format!("https://phantom.app/ul/browse/{encoded_url}?ref=https%3A%2F%2Fa-b.example%2Fipfs%2Fcid%2F"),
        ];
        assert_eq!(links.map(|(_, href)| href), expected);
    }
}
