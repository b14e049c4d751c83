//! Runs a job and encodes its result as Ritual's executors do.

use std::sync::Arc;

use alloy_primitives::{Bytes, U256};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::error::check_size;
use super::pricing::{LLM_ERROR_FEE, LlmRates};
use super::wire::{LlmInput, StorageRef};
use crate::executor::{AgentTask, ChatRequest, Executor, JobResult};

const MAX_AGENT_RESULT_BYTES: usize = 10_240;
const MAX_LLM_OUTPUT_BYTES: usize = 51_200;
/// With a lower `maxCompletionTokens`, reasoning consumes the whole completion.
const MIN_COMPLETION_TOKENS: u64 = 4_096;
/// The emulator has no tokenizer.
const BYTES_PER_TOKEN: usize = 4;

/// Replaces or delays the result of one job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum InjectedFault {
    /// The executor never returns a result.
    Never,
    /// The result is delayed by this many seconds of chain time.
    Late(u64),
    /// The executor reports success, with this text.
    Text(String),
    /// The executor reports this error.
    Error(String),
    /// These bytes replace the encoded result.
    Bytes(Bytes),
}

pub(super) struct Output {
    pub bytes: Bytes,
    /// The fee of the replay's settlement, in wei. AsyncDelivery calculates the fee of a callback itself.
    pub fee: U256,
}

async fn get_answer(fault: Option<InjectedFault>, execution: impl Future<Output = JobResult>) -> JobResult {
    match fault {
        Some(InjectedFault::Text(text)) => Ok(text),
        Some(InjectedFault::Error(error)) => Err(error.into()),
        _ => execution.await,
    }
}

pub(super) async fn run_agent(executor: Arc<dyn Executor>, task: AgentTask, fault: Option<InjectedFault>) -> Output {
    let encode_result = |success: bool, error: &str, text: &str| {
        let empty_ref = StorageRef::default;
        (success, error, text, empty_ref(), empty_ref(), Vec::<StorageRef>::new()).abi_encode_params()
    };
    if let Some(InjectedFault::Bytes(bytes)) = fault {
        return Output { bytes, fee: U256::ZERO };
    }
    let mut bytes = match get_answer(fault, executor.run_agent(task)).await {
        Ok(text) => encode_result(true, "", &text),
        Err(error) => encode_result(false, &error.to_string(), ""),
    };
    if let Err(error) = check_size("the result", &bytes, MAX_AGENT_RESULT_BYTES) {
        bytes = encode_result(false, &error.to_string(), "");
    }
    Output { bytes: bytes.into(), fee: U256::ZERO }
}

pub(super) async fn run_llm(
    executor: Arc<dyn Executor>,
    input: LlmInput,
    seed: Option<u64>,
    rates: LlmRates,
    now: u64,
    fault: Option<InjectedFault>,
) -> Output {
    if let Some(InjectedFault::Bytes(bytes)) = fault {
        return Output { bytes, fee: LLM_ERROR_FEE };
    }
    let is_truncated = u64::try_from(input.maxCompletionTokens).is_ok_and(|limit| limit < MIN_COMPLETION_TOKENS);
    let execution = async {
        let messages = serde_json::from_str(&input.messagesJson)?;
        let chat = ChatRequest { messages, model: input.model.clone(), seed };
        if is_truncated { Ok(String::new()) } else { executor.complete_chat(chat).await }
    };
    let finish_reason = if is_truncated { "length" } else { "stop" };
    let output = match get_answer(fault, execution).await {
        Ok(text) => encode_completion(&input, &text, finish_reason, &rates, now),
        Err(error) => encode_llm_error(&error.to_string()),
    };
    match check_size("the output", &output.bytes, MAX_LLM_OUTPUT_BYTES) {
        Ok(()) => output,
        Err(error) => encode_llm_error(&error.to_string()),
    }
}

fn encode_completion(input: &LlmInput, content: &str, finish_reason: &str, rates: &LlmRates, now: u64) -> Output {
    let (prompt, model) = (input.messagesJson.as_str(), input.model.as_str());
    let [prompt_tokens, completion_tokens] =
        [prompt, content].map(|text| U256::from(text.len().div_ceil(BYTES_PER_TOKEN)));
    let message = Bytes::from(("assistant", content, "", U256::ZERO, Vec::<Bytes>::new()).abi_encode_params());
    let choice = Bytes::from((U256::ZERO, finish_reason, message).abi_encode_params());
    let usage = Bytes::from((prompt_tokens, completion_tokens, prompt_tokens + completion_tokens).abi_encode_params());
    let completion = ("emulated", "chat.completion", now, model, "emulated", "auto", U256::ONE, vec![choice], usage);
    let metadata = (model, U256::ZERO, "emulated", U256::ZERO, rates.max_sequence_length).abi_encode_params();
    let output = (false, Bytes::from(completion.abi_encode_params()), Bytes::from(metadata), "", StorageRef::default());
    Output { bytes: Bytes::from(output.abi_encode_params()), fee: rates.get_fee(prompt_tokens, completion_tokens) }
}

fn encode_llm_error(error: &str) -> Output {
    let output = (true, Bytes::new(), Bytes::new(), error, StorageRef::default());
    Output { bytes: Bytes::from(output.abi_encode_params()), fee: LLM_ERROR_FEE }
}
