//! The EIP-1193 provider of one browser wallet.

use std::time::Duration;

use alloy_primitives::{Address, Bytes, U64};
use construe_client::rpc::find_revert_data;
use construe_client::transport::with_timeout;
use construe_protocol::deployment::Deployment;
use js_sys::{Array, Function, JSON, Promise, Reflect};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

const UNKNOWN_CHAIN: i64 = 4902;
const OPTIONAL_REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_MESSAGE_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WalletError {
    #[error("You declined the request in your wallet.")]
    Declined,
    #[error("Your wallet is already waiting for you. Open it and finish or reject that request, then try again.")]
    RequestPending,
    #[error("Your wallet is locked or has no account for this site. Open it and connect again.")]
    Unauthorized,
    #[error("Your wallet is offline. Check its network, then try again.")]
    Offline,
    #[error("Your wallet does not know this network.")]
    UnknownChain,
    #[error("Your wallet does not support this request.")]
    Unsupported,
    #[error("Your wallet is on chain {actual}, not {expected}. Switch network in the wallet, then try again.")]
    WrongChain { actual: u64, expected: u64 },
    #[error("The contract refused the call.")]
    Reverted(Bytes),
    #[error("Your wallet's reply to {0} is not in the expected form.")]
    Malformed(&'static str),
    #[error("Your wallet said: {0}")]
    Other(String),
}

impl WalletError {
    fn from_json(error: &Value) -> Self {
        if let Some(data) = find_revert_data(error) {
            return Self::Reverted(data);
        }
        // Mobile MetaMask nests this code inside a generic error.
        let nested_code = error["data"]["originalError"]["code"].as_i64().filter(|code| *code == UNKNOWN_CHAIN);
        match nested_code.or(error["code"].as_i64()) {
            Some(4001) => Self::Declined,
            Some(4100) => Self::Unauthorized,
            // Unknown method (EIP-1193, JSON-RPC), or unsupported capability, chain, size or atomicity (EIP-5792).
            Some(4200 | -32601 | 5700 | 5710 | 5740 | 5760) => Self::Unsupported,
            Some(4900 | 4901) => Self::Offline,
            Some(UNKNOWN_CHAIN) => Self::UnknownChain,
            Some(-32002) => Self::RequestPending,
            _ => {
                let message = error["message"].as_str().or(error.as_str()).unwrap_or("the request failed.");
                Self::Other(message.chars().take(MAX_MESSAGE_CHARS).collect())
            }
        }
    }

    fn from_js(error: JsValue) -> Self {
        // With a key list, `stringify` also reads an Error's non-enumerable properties.
        let keys: Array =
            ["code", "message", "data", "originalError", "cause", "error"].map(JsValue::from).iter().collect();
        Self::from_json(&parse_json(JSON::stringify_with_replacer(&error, &keys)))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Provider {
    /// Self-reported and unverified. It only selects the wallet to reconnect.
    pub id: String,
    pub name: String,
    pub icon: Option<String>,
    object: JsValue,
}

impl Provider {
    /// From the `detail` of an EIP-6963 announcement.
    pub(crate) fn from_announcement(detail: &JsValue) -> Option<Self> {
        let (info, object) = (get_property(detail, "info"), get_property(detail, "provider"));
        let get_text = |key| get_property(&info, key).as_string();
        let icon = get_text("icon").filter(|icon| icon.starts_with("data:image/"));
        object.is_object().then_some(Self { id: get_text("rdns")?, name: get_text("name")?, icon, object })
    }

    /// `window.ethereum`, for wallets that do not announce themselves.
    pub(crate) fn from_window() -> Option<Self> {
        let object = get_property(&js_sys::global(), "ethereum");
        object.is_object().then(|| Self { id: "injected".into(), name: "Browser wallet".into(), icon: None, object })
    }

    pub async fn request<T: DeserializeOwned>(&self, method: &'static str, params: Value) -> Result<T, WalletError> {
        serde_json::from_value(self.request_json(method, params).await?).map_err(|_| WalletError::Malformed(method))
    }

    /// For a method that opens no prompt and may be unsupported. Returns null on an error or a timeout.
    pub(crate) async fn request_optional(&self, method: &str, params: Value) -> Value {
        with_timeout(OPTIONAL_REQUEST_TIMEOUT, self.request_json(method, params))
            .await
            .and_then(Result::ok)
            .unwrap_or_default()
    }

    async fn request_json(&self, method: &str, params: Value) -> Result<Value, WalletError> {
        let request: Function = get_property(&self.object, "request").unchecked_into();
        let argument = JSON::parse(&json!({"method": method, "params": params}).to_string());
        let reply =
            argument.and_then(|argument| request.call1(&self.object, &argument)).map_err(WalletError::from_js)?;
        let reply = JsFuture::from(Promise::resolve(&reply)).await.map_err(WalletError::from_js)?;
        Ok(parse_json(JSON::stringify(&reply)))
    }

    pub(crate) fn add_listener(&self, event: &str, handler: impl Fn(Value) + 'static) {
        let handler = Closure::<dyn Fn(JsValue)>::new(move |detail| handler(parse_json(JSON::stringify(&detail))));
        let on: Function = get_property(&self.object, "on").unchecked_into();
        let _ = on.call2(&self.object, &event.into(), &handler.into_js_value());
    }

    /// The selected account. `method` is `eth_requestAccounts` to prompt, or `eth_accounts` not to.
    pub(crate) async fn get_account(&self, method: &'static str) -> Result<Address, WalletError> {
        self.request::<Vec<Address>>(method, json!([])).await?.first().copied().ok_or(WalletError::Unauthorized)
    }

    pub async fn get_chain_id(&self) -> Result<u64, WalletError> {
        parse_quantity(&self.request_json("eth_chainId", json!([])).await?).ok_or(WalletError::Malformed("eth_chainId"))
    }

    /// Adding a chain need not select it, and a switch can report success without switching.
    pub(crate) async fn select_chain(&self, deployment: &Deployment) -> Result<(), WalletError> {
        let expected = deployment.chain_id;
        if self.get_chain_id().await? == expected {
            return Ok(());
        }
        let switch = || self.request_json("wallet_switchEthereumChain", json!([{"chainId": U64::from(expected)}]));
        match switch().await {
            Err(WalletError::UnknownChain) => {
                self.request_json("wallet_addEthereumChain", json!([describe_chain(deployment)])).await?;
                if self.get_chain_id().await? != expected {
                    switch().await?;
                }
            }
            result => drop(result?),
        }
        match self.get_chain_id().await? {
            actual if actual == expected => Ok(()),
            actual => Err(WalletError::WrongChain { actual, expected }),
        }
    }
}

fn describe_chain(deployment: &Deployment) -> Value {
    let symbol = &deployment.native_symbol;
    let mut description = json!({
        "chainId": U64::from(deployment.chain_id),
        "chainName": deployment.name,
        "rpcUrls": deployment.rpcs,
        "nativeCurrency": {"name": symbol, "symbol": symbol, "decimals": 18},
    });
    if let Some(explorer) = &deployment.explorer {
        description["blockExplorerUrls"] = json!([explorer]);
    }
    description
}

/// Wallets return numbers as `1`, `"1"`, `"0x1"` or `"0x01"`.
pub(crate) fn parse_quantity(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse::<U64>().ok().map(|number| number.to()))
}

fn get_property(object: &JsValue, key: &str) -> JsValue {
    Reflect::get(object, &key.into()).unwrap_or_default()
}

fn parse_json(text: Result<js_sys::JsString, JsValue>) -> Value {
    let text = text.ok().and_then(|text| text.as_string()).unwrap_or_default();
    serde_json::from_slice(text.as_bytes()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_every_form_of_a_chain_id() {
        for form in [json!(1), json!("1"), json!("0x1"), json!("0x01")] {
            assert_eq!(parse_quantity(&form), Some(1), "{form}");
        }
        assert_eq!(parse_quantity(&json!("mainnet")), None);
    }

    #[test]
    fn finds_a_nested_unknown_chain_code() {
        let error = json!({"code": -32603, "data": {"originalError": {"code": 4902}}});
        assert_eq!(WalletError::from_json(&error), WalletError::UnknownChain);
    }

    #[test]
    fn finds_revert_data_in_every_wrapper() {
        for data in
            [json!("0x01020304"), json!({"data": "0x01020304"}), json!({"originalError": {"data": "0x01020304"}})]
        {
            let error = WalletError::from_json(&json!({"code": -32603, "data": data}));
            assert_eq!(error, WalletError::Reverted([1, 2, 3, 4].into()));
        }
    }
}
