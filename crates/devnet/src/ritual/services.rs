//! The devnet's executors. They run in no enclave, and each key is derived from the executor's index.

use std::sync::LazyLock;

use alloy_primitives::{Address, B256, Bytes, keccak256};
use serde::{Deserialize, Serialize};

use super::system::{AGENT, LLM, TEEServiceRegistry};
use crate::accounts;

/// The kind of job that an executor runs, numbered as in Ritual's registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Capability {
    /// Sovereign Agent jobs.
    Agent = 0,
    /// LLM jobs.
    Llm = 1,
}

impl Capability {
    /// The address of the precompile that starts such jobs.
    pub fn precompile(self) -> Address {
        match self {
            Self::Agent => AGENT,
            Self::Llm => LLM,
        }
    }

    pub(super) fn from_precompile(address: Address) -> Option<Self> {
        [Self::Agent, Self::Llm].into_iter().find(|capability| capability.precompile() == address)
    }
}

/// The attestation that the registry reports for an executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attestation {
    /// Valid, but not in an enclave. Ritual still accepts jobs for it.
    Debug,
    /// Expired or revoked.
    Invalid,
    /// Valid, in a TDX enclave.
    Tdx,
}

/// A registered executor.
pub struct Service {
    /// Its TEE address, which a request names.
    pub address: Address,
    /// The uncompressed secp256k1 key to which secrets are encrypted.
    pub public_key: Bytes,
    /// The kind of job that it runs.
    pub capability: Capability,
    /// Its attestation.
    pub attestation: Attestation,
    pub(super) secret_key: B256,
}

/// All executors. The ineligible ones come first, so that a client which does not filter them fails its tests.
pub static EXECUTORS: LazyLock<Vec<Service>> = LazyLock::new(|| {
    use Attestation::{Debug, Invalid, Tdx};
    let agents = [Debug, Invalid, Tdx, Tdx].map(|attestation| (Capability::Agent, attestation));
    let models = [Debug, Invalid, Tdx, Tdx, Tdx].map(|attestation| (Capability::Llm, attestation));
    let create_service = |(index, (capability, attestation))| {
        let secret_key = keccak256(format!("construe devnet executor {index}"));
        let key = accounts::parse_key(secret_key);
        let public_key = [&[4], key.public_key().as_slice()].concat().into();
        Service { address: key.address(), public_key, capability, attestation, secret_key }
    };
    agents.into_iter().chain(models).enumerate().map(create_service).collect()
});

impl Service {
    pub(super) fn to_register_call(&self) -> TEEServiceRegistry::registerCall {
        let node = TEEServiceRegistry::Node {
            paymentAddress: self.address,
            teeAddress: self.address,
            teeType: u8::from(self.attestation != Attestation::Debug),
            executorSecretsAuthPublicKey: self.public_key.clone(),
            endpoint: "https://executor.example".to_owned(),
            mTlsSpkiHash: B256::ZERO,
            capability: self.capability as u8,
        };
        let service = TEEServiceRegistry::Service {
            node,
            isValid: self.attestation != Attestation::Invalid,
            workloadId: keccak256("construe devnet: emulated workload"),
        };
        TEEServiceRegistry::registerCall { service }
    }
}
