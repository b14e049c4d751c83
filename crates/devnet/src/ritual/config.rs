//! The state of Ritual that its owner can change, and the behaviour on which its sources disagree.

use alloy_primitives::U256;
use serde::{Deserialize, Serialize};

use super::system::ModelPricingRegistry::Listing;
use super::system::{MODEL, SUBSTITUTE_MODEL};

/// The id that a scheduled async job has in the tracker and in its callback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum JobIdScheme {
    /// `keccak256(originHash ‖ callId ‖ index)`, as in the source of Ritual's Scheduler.
    Derived,
    /// The hash of the scheduled transaction, as in Ritual's documentation.
    TransactionHash,
}

/// The argument of [`Builder::configure`](super::Builder::configure). The default has Ritual's documented prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ChainConfig {
    /// The Scheduler's rent, in wei per block.
    pub rent_per_block: u64,
    /// The fee of one LLM request, in wei.
    pub llm_base_fee: u64,
    /// The fee of one prompt token, in wei. With zero, the model is unpriced and its jobs are rejected.
    pub llm_input_rate: u64,
    /// The fee of one completion token, in wei.
    pub llm_output_rate: u64,
    /// Whether the pricing registry lists [`MODEL`], at the prices above.
    pub model_listed: bool,
    /// Whether the pricing registry lists [`SUBSTITUTE_MODEL`], at twice the prices above.
    pub substitute_listed: bool,
    /// How scheduled jobs are identified. Change it only while no call is scheduled.
    pub job_id_scheme: JobIdScheme,
    /// Whether the executor registry's indexed getters work. It is false while Ritual rebuilds the index.
    pub index_finalized: bool,
}

impl ChainConfig {
    pub(super) fn list_models(&self) -> Vec<Listing> {
        let models = [(self.model_listed, MODEL, 1_u8), (self.substitute_listed, SUBSTITUTE_MODEL, 2)];
        let to_listing = |(is_listed, name, price_multiplier): (bool, &str, u8)| {
            let scale = |price: u64| U256::from(price) * U256::from(price_multiplier);
            is_listed.then(|| Listing {
                name: name.to_owned(),
                baseFee: scale(self.llm_base_fee),
                inputRate: scale(self.llm_input_rate),
                outputRate: scale(self.llm_output_rate),
            })
        };
        models.into_iter().filter_map(to_listing).collect()
    }
}

impl Default for ChainConfig {
    fn default() -> Self {
        Self {
            rent_per_block: 10_000_000_000_000,
            llm_base_fee: 500_000_000_000,
            llm_input_rate: 1_079_200_000_000,
            llm_output_rate: 2_158_400_000_000,
            model_listed: true,
            substitute_listed: false,
            job_id_scheme: JobIdScheme::Derived,
            index_finalized: true,
        }
    }
}
