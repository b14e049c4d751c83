//! Decodes the input of an async call, and applies Ritual's validation rules.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolType;
use alloy_sol_types::abi::TokenSeq;

use super::error::{ValidationError, check_range, check_size, reject_if};
use super::services::{Attestation, Capability, EXECUTORS, Service};
use super::wire::{AgentEnvelope, AgentPayload, LlmInput, LlmOptions, StorageRef};

pub(super) const MAX_INPUT_BYTES: usize = 10_240;

pub(super) struct Request {
    pub executor: &'static Service,
    pub sponsor: Address,
    pub ttl: u64,
    pub payload: Payload,
}

pub(super) enum Payload {
    Agent { envelope: Box<AgentEnvelope>, payload: Box<AgentPayload> },
    Llm { input: Box<LlmInput>, seed: Option<u64> },
}

impl Request {
    pub fn decode(capability: Capability, input: &[u8]) -> Result<Self, ValidationError> {
        check_size("the async input", input, MAX_INPUT_BYTES)?;
        let request = match capability {
            Capability::Agent => Self::decode_agent(input)?,
            Capability::Llm => Self::decode_llm(input)?,
        };
        reject_if(request.sponsor.is_zero(), ValidationError::Zero("sponsor"))?;
        Ok(request)
    }

    fn decode_agent(input: &[u8]) -> Result<Self, ValidationError> {
        let envelope: AgentEnvelope = decode_canonical("envelope", input)?;
        check_range("phase2Ttl", U256::from(envelope.phase2Ttl), 1..=70_000)?;
        check_range("value", envelope.value, 0..=0)?;
        reject_if(envelope.target.is_zero(), ValidationError::Zero("target"))?;
        reject_if(envelope.selector.is_zero(), ValidationError::Zero("selector"))?;
        reject_if(envelope.gasLimit == 0, ValidationError::Zero("gasLimit"))?;
        let (tip, max_fee) = (envelope.maxPriorityFee, envelope.maxFee);
        reject_if(tip > max_fee, ValidationError::TipAboveMaxFee { tip, max_fee })?;
        reject_if(!envelope.callbackEnabled, ValidationError::NotEmulated("a job without a callback"))?;
        reject_if(!envelope.applicationContext.is_zero(), ValidationError::NotEmulated("an applicationContext"))?;

        let payload: AgentPayload = decode_canonical("payload", &envelope.payload)?;
        check_range("version", U256::from(payload.version), 1..=1)?;
        reject_if(!matches!(payload.cliType, 5 | 6), ValidationError::CliType(payload.cliType))?;
        let refs = [&payload.convoHistory, &payload.output, &payload.systemPrompt].into_iter().chain(&payload.skills);
        check_common_fields(&payload.userPublicKey, refs)?;

        Ok(Self {
            executor: find_executor(envelope.executor, Capability::Agent)?,
            sponsor: envelope.sponsor,
            ttl: check_range("ttl", U256::from(envelope.ttl), 1..=500)?,
            payload: Payload::Agent { envelope: Box::new(envelope), payload: Box::new(payload) },
        })
    }

    fn decode_llm(input: &[u8]) -> Result<Self, ValidationError> {
        let (llm, options): (LlmInput, LlmOptions) = (decode_params("input", input)?, decode_params("input", input)?);
        check_common_fields(&llm.userPublicKey, [&options.convoHistory])?;
        check_range("n", llm.n, 1..=1)?;
        reject_if(options.stream, ValidationError::NotEmulated("streaming"))?;
        reject_if(!llm.encryptedSecrets.is_empty(), ValidationError::NotEmulated("secrets in an LLM call"))?;

        Ok(Self {
            executor: find_executor(llm.executor, Capability::Llm)?,
            sponsor: llm.sponsor,
            ttl: check_range("ttl", llm.ttl, 60..=500)?,
            payload: Payload::Llm { input: Box::new(llm), seed: options.seed.try_into().ok() },
        })
    }
}

fn check_common_fields<'a>(
    user_public_key: &[u8],
    refs: impl IntoIterator<Item = &'a StorageRef>,
) -> Result<(), ValidationError> {
    reject_if(!user_public_key.is_empty(), ValidationError::NotEmulated("encrypted output"))?;
    let uses_storage = refs.into_iter().any(|storage| *storage != StorageRef::default());
    reject_if(uses_storage, ValidationError::NotEmulated("a storage reference"))
}

fn find_executor(address: Address, capability: Capability) -> Result<&'static Service, ValidationError> {
    let is_eligible =
        |service: &&Service| service.capability == capability && service.attestation != Attestation::Invalid;
    EXECUTORS
        .iter()
        .filter(is_eligible)
        .find(|service| service.address == address)
        .ok_or(ValidationError::Executor(address))
}

fn decode_params<T>(subject: &'static str, bytes: &[u8]) -> Result<T, ValidationError>
where
    T: SolType<RustType = T>,
    for<'a> T::Token<'a>: TokenSeq<'a>,
{
    T::abi_decode_params_validate(bytes).map_err(|_| ValidationError::Undecodable(subject))
}

fn decode_canonical<T>(subject: &'static str, bytes: &[u8]) -> Result<T, ValidationError>
where
    T: SolType<RustType = T> + alloy_sol_types::SolValue<SolType = T>,
    for<'a> T::Token<'a>: TokenSeq<'a>,
{
    let value: T = decode_params(subject, bytes)?;
    reject_if(value.abi_encode_params() != bytes, ValidationError::NotCanonical(subject))?;
    Ok(value)
}
