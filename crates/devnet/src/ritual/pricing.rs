//! What Ritual's node reserves and charges for a job, in wei.

use alloy_primitives::U256;
use construe_client::rpc::Rpc;

use super::error::{EmulatorError, ValidationError, reject_if};
use super::system::{MODELS, ModelPricingRegistry};

/// Charged when an agent job is accepted.
pub(super) const AGENT_PHASE1_FEE: U256 = from_wei(18_000_000_000_000_000);
/// The most that is charged on delivery: the flat fee, and 0.35 gwei for each of 10,240 result bytes.
const AGENT_PHASE2_MAX_FEE: U256 = from_wei(120_750_000_000_000_000 + 350_000_000 * 10_240);
/// Charged for an LLM output that reports an error. It is also the minimum reserve.
pub(super) const LLM_ERROR_FEE: U256 = from_wei(10_000_000_000_000_000);

const fn from_wei(amount: u64) -> U256 {
    U256::from_limbs([amount, 0, 0, 0])
}

pub(super) fn get_agent_reserve(callback_gas_limit: u64, callback_max_fee: u128) -> U256 {
    AGENT_PHASE1_FEE + AGENT_PHASE2_MAX_FEE + U256::from(callback_gas_limit) * U256::from(callback_max_fee)
}

/// Rejects a model that the pricing registry does not list at the latest block.
pub(super) async fn require_listed_model(anvil: &Rpc, model: &str) -> Result<(), EmulatorError> {
    let is_listed = anvil.call(MODELS, &ModelPricingRegistry::modelExistsCall { model: model.to_owned() }).await?;
    Ok(reject_if(!is_listed, ValidationError::UnknownModel(model.to_owned()))?)
}

/// A model's entry in the pricing registry.
#[derive(Clone, Copy)]
pub(super) struct LlmRates {
    pub max_sequence_length: U256,
    base_fee: U256,
    input_rate: U256,
    output_rate: U256,
}

impl LlmRates {
    /// Reads the rates at the latest block, and rejects an unlisted or unpriced model.
    pub async fn fetch(anvil: &Rpc, model: &str) -> Result<Self, EmulatorError> {
        require_listed_model(anvil, model).await?;
        let model_info = anvil.call(MODELS, &ModelPricingRegistry::getModelCall { model: model.to_owned() }).await?;
        let [_, _, max_sequence_length, .., base_fee, input_rate, output_rate, _cache_discount] = model_info;
        reject_if(input_rate.is_zero(), ValidationError::UnpricedModel(model.to_owned()))?;
        Ok(Self { max_sequence_length, base_fee, input_rate, output_rate })
    }

    /// Ritual reserves the model's whole context at the output rate, whatever `maxCompletionTokens` is.
    pub fn get_reserve(&self) -> U256 {
        (self.base_fee + self.output_rate * self.max_sequence_length).max(LLM_ERROR_FEE)
    }

    pub fn get_fee(&self, prompt_tokens: U256, completion_tokens: U256) -> U256 {
        self.base_fee + self.input_rate * prompt_tokens + self.output_rate * completion_tokens
    }
}
