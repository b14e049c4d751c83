//! ERC-2612: an allowance granted by a signature, which saves a transaction.

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{Eip712Domain, SolCall, SolStruct, sol};
use construe_client::contracts::transactions::ContractCall;
use construe_client::rpc::{Block, Call, RpcError, decode_call_result, parse_response};
use construe_protocol::abi::Market;
use serde_json::{Value, json};

use crate::state::chain::get_chain;
use crate::state::provider::{Provider, WalletError};

sol! {
    struct Permit {
        address owner;
        address spender;
        uint256 value;
        uint256 nonce;
        uint256 deadline;
    }

    function name() external view returns (string);
    function version() external view returns (string);
    function nonces(address owner) external view returns (uint256);
    function DOMAIN_SEPARATOR() external view returns (bytes32);
    function PERMIT_TYPEHASH() external view returns (bytes32);
}

/// What is needed to sign one owner's next permit for one token.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PermitSigner {
    domain: Eip712Domain,
    owner: Address,
    nonce: U256,
}

impl PermitSigner {
    /// `None` unless `token` has a standard permit whose domain separator can be reproduced, and `owner` has no code.
    pub async fn detect(token: Address, owner: Address) -> Result<Option<Self>, RpcError> {
        let calls = [
            Call::eth_call(token, &nameCall {}, Block::Latest),
            Call::eth_call(token, &versionCall {}, Block::Latest),
            Call::eth_call(token, &noncesCall { owner }, Block::Latest),
            Call::eth_call(token, &DOMAIN_SEPARATORCall {}, Block::Latest),
            Call::eth_call(token, &PERMIT_TYPEHASHCall {}, Block::Latest),
            Call::new("eth_getCode", json!([owner, Block::Latest])),
        ];
        let [name, version, nonce, separator, type_hash, code] = get_chain().rpc.send_batch_array(calls).await?;
        let (Ok(name), Ok(nonce), Ok(separator)) = (
            decode_call_result::<nameCall>(name),
            decode_call_result::<noncesCall>(nonce),
            decode_call_result::<DOMAIN_SEPARATORCall>(separator),
        ) else {
            return Ok(None);
        };
        // DAI's permit has other members.
        let standard_hash = keccak256(Permit::eip712_root_type().as_bytes());
        let is_nonstandard =
            decode_call_result::<PERMIT_TYPEHASHCall>(type_hash).is_ok_and(|hash| hash != standard_hash);
        if is_nonstandard || !parse_response::<Bytes>("eth_getCode", code)?.is_empty() {
            return Ok(None);
        }
        let chain_id = Some(U256::from(get_chain().deployment.chain_id));
        let create_domain = |version: String| {
            Eip712Domain::new(Some(name.clone().into()), Some(version.into()), chain_id, Some(token), None)
        };
        let versions = decode_call_result::<versionCall>(version).into_iter().chain(["1", "2"].map(str::to_owned));
        let domain = versions.map(create_domain).find(|domain| domain.separator() == separator);
        Ok(domain.map(|domain| Self { domain, owner, nonce }))
    }

    /// Requests a permit for exactly the collateral of `call`, and returns `Market.withPermit` calldata for both.
    pub async fn wrap_call(&self, provider: &Provider, call: &ContractCall) -> Result<Bytes, WalletError> {
        let (domain, value) = (&self.domain, call.get_collateral_amount());
        let deadline = U256::from(get_chain().get_trade_deadline());
        let typed_data = json!({
            "types": {
                Eip712Domain::NAME: list_members(&domain.encode_type()),
                Permit::NAME: list_members(&Permit::eip712_root_type()),
            },
            "primaryType": Permit::NAME,
            "domain": {
                "name": domain.name,
                "version": domain.version,
                "chainId": get_chain().deployment.chain_id,
                "verifyingContract": domain.verifying_contract,
            },
            "message": {
                "owner": self.owner,
                "spender": call.target(),
                "value": value.to_string(),
                "nonce": self.nonce.to_string(),
                "deadline": deadline.to_string(),
            },
        });
        let method = "eth_signTypedData_v4";
        let signature: Bytes = provider.request(method, json!([self.owner, typed_data.to_string()])).await?;
        let [r_and_s @ .., v] = <&[u8; 65]>::try_from(&signature[..]).map_err(|_| WalletError::Malformed(method))?;
        let (r, s) = (B256::from_slice(&r_and_s[..32]), B256::from_slice(&r_and_s[32..]));
        // Some hardware wallets return a `v` of 0 or 1.
        let permit = Market::Permit { value, deadline, v: if *v < 27 { v + 27 } else { *v }, r, s };
        Ok(Market::withPermitCall { permit, call: call.calldata().clone() }.abi_encode().into())
    }
}

/// Converts an EIP-712 type string to the member list that `eth_signTypedData_v4` takes.
fn list_members(encoded_type: &str) -> Value {
    let members = encoded_type.split(['(', ',', ')']).filter_map(|member| member.split_once(' '));
    members.map(|(kind, name)| json!({"name": name, "type": kind})).collect()
}
