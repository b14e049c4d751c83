//! A devnet with a minimal Ritual client contract, and valid requests for tests to modify.

use alloy_primitives::{Address, B256, Bytes, I256, U64, U256, keccak256};
use alloy_sol_types::{SolCall, SolValue};
use construe_client::native::ritual_secret::encrypt_secret;
use construe_client::native::signer::{Key, Signer, SignerError};
use construe_client::rpc::{Rpc, Transaction};
use construe_devnet::executor::{AgentTask, ChatRequest, Executor, JobResult};
use construe_devnet::ritual::services::{Attestation, Capability, EXECUTORS, Service};
use construe_devnet::ritual::system::{RitualWallet, SECRETS, SecretsAccessControl, WALLET};
use construe_devnet::ritual::wire::{AgentEnvelope, AgentPayload, StorageRef};
use construe_devnet::ritual::{CHAIN_ID, ChainConfig, InjectedFault, MODEL};
use construe_devnet::{Devnet, DevnetOptions, accounts};
use futures::future::BoxFuture;
use serde_json::{Value, json};

alloy_sol_types::sol!(RitualProbe, "abi/RitualProbe.json");

pub const COIN: u128 = 10_u128.pow(18);
pub const GWEI: u128 = 10_u128.pow(9);
pub const DEPOSIT: u128 = 10 * COIN;

/// Returns each prompt as its answer.
struct Echo;

impl Executor for Echo {
    fn run_agent(&self, task: AgentTask) -> BoxFuture<'_, JobResult> {
        Box::pin(async { Ok(task.prompt) })
    }

    fn complete_chat(&self, chat: ChatRequest) -> BoxFuture<'_, JobResult> {
        Box::pin(async move { Ok(format!("{} (seed {:?})", chat.messages[0].content, chat.seed)) })
    }
}

pub struct Probe {
    pub devnet: Devnet,
    pub rpc: Rpc,
    pub user: Signer,
    /// The probe contract: caller, sponsor and callback target.
    pub address: Address,
}

pub fn find_executor(capability: Capability, attestation: Attestation) -> &'static Service {
    EXECUTORS.iter().find(|service| (service.capability, service.attestation) == (capability, attestation)).unwrap()
}

impl Probe {
    pub async fn start() -> Self {
        let options = DevnetOptions { executor: Some(std::sync::Arc::new(Echo)), ..DevnetOptions::default() };
        let devnet = Devnet::start(options).await.unwrap();
        let rpc = Rpc::new([&devnet.rpc]);
        let user = Signer::connect(rpc.clone(), accounts::get_deployer_key(), CHAIN_ID).await.unwrap();
        let address = user.create(RitualProbe::BYTECODE.clone()).await.unwrap();
        let deposit = Transaction::call(WALLET, &RitualWallet::depositForCall { account: address });
        user.send(deposit.with_value(U256::from(DEPOSIT))).await.unwrap();
        Self { devnet, rpc, user, address }
    }

    pub async fn connect_second_user(&self) -> Signer {
        Signer::connect(self.rpc.clone(), accounts::get_keyholder_key(), CHAIN_ID).await.unwrap()
    }

    /// Makes `calls` from the probe in one transaction.
    pub async fn submit(&self, calls: &[(Address, Vec<u8>)]) -> Result<B256, SignerError> {
        let run = Transaction::call(self.address, &RitualProbe::runCall { steps: to_steps(calls) });
        self.user.submit(Transaction { gas: Some(U64::from(20_000_000)), ..run }).await
    }

    pub async fn read<C: SolCall>(&self, call: C) -> C::Return {
        self.rpc.call(self.address, &call).await.unwrap()
    }

    /// The output that the precompile returned to the probe in the replay.
    pub async fn get_output(&self) -> Bytes {
        <(Bytes, Bytes)>::abi_decode_params(&self.read(RitualProbe::returnedCall {}).await).unwrap().1
    }

    /// The probe's available and reserved balances.
    pub async fn get_balances(&self) -> (u128, u128) {
        let available = self.rpc.call(WALLET, &RitualWallet::availableBalanceCall::new((self.address,))).await;
        let reserved = self.rpc.call(WALLET, &RitualWallet::reservedBalanceCall::new((self.address,))).await;
        (available.unwrap().to(), reserved.unwrap().to())
    }

    pub async fn inject_fault(&self, capability: Capability, fault: InjectedFault) {
        self.devnet.emulator.lock_builder().await.inject_fault(capability, fault);
    }

    pub async fn configure(&self, config: ChainConfig) {
        self.rpc.send_request::<Value>("construe_configureRitual", json!([config])).await.unwrap();
    }

    /// Finishes pending work, then advances chain time by `seconds`.
    pub async fn advance_time(&self, seconds: u64) {
        self.devnet.emulator.run_until_idle().await.unwrap();
        self.devnet.emulator.skip_to(self.rpc.get_latest_header().await.unwrap().timestamp + seconds).await.unwrap();
    }

    /// Releases an expired escrow, which Ritual does not do automatically.
    pub async fn expire_escrow(&self, job_id: B256) {
        self.user.call(WALLET, &RitualWallet::expireCall { jobId: job_id }).await.unwrap();
    }

    pub async fn get_last_drop_reason(&self) -> String {
        let dropped: Vec<Value> = self.rpc.send_request("construe_dropped", json!([])).await.unwrap();
        dropped.last().map(|last| last["reason"].as_str().unwrap().to_owned()).unwrap_or_default()
    }

    pub async fn grant_secret(&self, blob: &[u8]) {
        let policy = SecretsAccessControl::Policy::abi_decode(&encode_empty_policy()).unwrap();
        let grant = SecretsAccessControl::grantAccessCall::new((self.address, keccak256(blob), U256::MAX, policy));
        self.user.call(SECRETS, &grant).await.unwrap();
    }

    /// An agent job whose secret is encrypted and granted.
    pub async fn create_agent_request(&self, prompt: &str) -> Agent {
        let (service, owner): (_, &Key) = (find_executor(Capability::Agent, Attestation::Tdx), self.user.key());
        let secret = encrypt_secret(owner, CHAIN_ID, service.address, &service.public_key).unwrap();
        self.grant_secret(&secret.blob).await;
        let envelope = AgentEnvelope {
            executor: service.address,
            sponsor: self.address,
            ttl: 500,
            phase2Ttl: 6_000,
            callbackEnabled: true,
            target: self.address,
            selector: 0x8ca1_2055_u32.into(),
            gasLimit: 3_000_000,
            maxFee: GWEI,
            maxPriorityFee: GWEI / 10,
            ..AgentEnvelope::default()
        };
        let payload = AgentPayload {
            version: 1,
            secretOwners: vec![owner.address()],
            encryptedSecrets: vec![secret.blob],
            secretSignatures: vec![secret.signature],
            cliType: 6,
            prompt: prompt.to_owned(),
            model: MODEL.to_owned(),
            maxTurns: 50,
            maxTokens: 8_192,
            ..AgentPayload::default()
        };
        Agent { envelope, payload }
    }

    /// An LLM job with the usual value in each field, by its number in Ritual's table.
    pub fn create_llm_request(&self, content: &str) -> Llm {
        let mut llm = Llm(vec![U256::ZERO.abi_encode(); 32]);
        for dynamic in [2, 3, 5, 6, 10, 13, 14, 19, 22, 25, 26, 29] {
            llm = llm.with(dynamic, "");
        }
        llm.with(0, find_executor(Capability::Llm, Attestation::Tdx).address)
            .with(1, self.address)
            .with(4, 300)
            .with(7, json!([{ "role": "user", "content": content }]).to_string())
            .with(8, MODEL)
            .with(12, 4_096)
            .with(15, 1)
            .with(16, true)
            .with(18, "medium")
            .with(20, 7)
            .with(21, "auto")
            .with(27, I256::MINUS_ONE)
            .with(28, 1_000)
            .with(31, StorageRef::default())
    }
}

/// Mines a block with `base_fee`. anvil lowers it by an eighth with every empty block after that.
pub async fn set_base_fee(devnet: &Devnet, base_fee: u128) {
    let mut builder = devnet.emulator.lock_builder().await;
    let anvil = Rpc::new([&devnet.anvil]);
    anvil.send_request::<Value>("anvil_setNextBlockBaseFeePerGas", json!([U256::from(base_fee)])).await.unwrap();
    builder.configure(ChainConfig::default()).await.unwrap();
}

fn encode_empty_policy() -> Vec<u8> {
    let none = Vec::<String>::new;
    (none(), none(), none(), none(), none(), "", "").abi_encode()
}

pub fn to_steps(calls: &[(Address, Vec<u8>)]) -> Vec<RitualProbe::Step> {
    calls.iter().map(|(target, input)| RitualProbe::Step { target: *target, input: input.clone().into() }).collect()
}

#[derive(Clone)]
pub struct Agent {
    pub envelope: AgentEnvelope,
    pub payload: AgentPayload,
}

impl Agent {
    pub fn to_call(&self) -> (Address, Vec<u8>) {
        let envelope = AgentEnvelope { payload: self.payload.abi_encode_params().into(), ..self.envelope.clone() };
        (Capability::Agent.precompile(), envelope.abi_encode_params())
    }
}

/// Each field encoded alone: one word, or an offset word and then a tail.
#[derive(Clone)]
pub struct Llm(Vec<Vec<u8>>);

impl Llm {
    pub fn with(mut self, field: usize, value: impl SolValue) -> Self {
        self.0[field] = value.abi_encode();
        self
    }

    pub fn to_call(&self) -> (Address, Vec<u8>) {
        let (mut head, mut tail) = (Vec::new(), Vec::new());
        for field in &self.0 {
            let offset = U256::from(32 * self.0.len() + tail.len()).abi_encode();
            head.extend(if field.len() == 32 { field } else { &offset });
            tail.extend(&field[32..]);
        }
        (Capability::Llm.precompile(), [head, tail].concat())
    }
}

/// The content and finish reason of an LLM output, or its error.
pub fn decode_completion(output: &[u8]) -> Result<(String, String), String> {
    type Completion = (String, String, U256, String, String, String, U256, Vec<Bytes>, Bytes);
    let (failed, completion, _, error, _) =
        <(bool, Bytes, Bytes, String, StorageRef)>::abi_decode_params(output).unwrap();
    if failed {
        return Err(error);
    }
    let choices = Completion::abi_decode_params(&completion).unwrap().7;
    let (_, finish_reason, message) = <(U256, String, Bytes)>::abi_decode_params(&choices[0]).unwrap();
    Ok((<(String, String, String, U256, Vec<Bytes>)>::abi_decode_params(&message).unwrap().1, finish_reason))
}

/// The text of an agent's result, or its error.
pub fn decode_agent_result(result: &[u8]) -> Result<String, String> {
    type Delivered = (bool, String, String, StorageRef, StorageRef, Vec<StorageRef>);
    let (success, error, text, ..) = Delivered::abi_decode_params(result).unwrap();
    if success { Ok(text) } else { Err(error) }
}
