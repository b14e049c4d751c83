//! The transitions of an async job: commitment, replay, callback and expiry.

use alloy_primitives::{B256, U256};
use alloy_sol_types::SolValue;
use construe_client::rpc::RpcError;

use super::builder::Builder;
use super::error::{EmulatorError, ValidationError, check_size, reject_if};
use super::job::{Execution, Job, Origin, Phase2, Stage};
use super::output::{InjectedFault, Output, run_agent, run_llm};
use super::pricing::{AGENT_PHASE1_FEE, LlmRates, get_agent_reserve, require_listed_model};
use super::request::{MAX_INPUT_BYTES, Payload, Request};
use super::secrets::apply_secrets;
use super::services::Capability;
use super::simulation::AsyncCall;
use super::system::{AsyncDelivery, AsyncJobTracker, DELIVERY, RitualWallet, SCHEDULER, Scheduler, TRACKER, WALLET};
use super::wire::AgentEnvelope;
use crate::accounts::VALIDATOR;
use crate::executor::AgentTask;

impl Builder {
    /// Records a job and reserves its fee in the next block, and starts its executor.
    pub(super) async fn commit_job(&mut self, id: B256, origin: Origin, call: AsyncCall) -> Result<(), EmulatorError> {
        let AsyncCall { capability, caller, input } = call;
        let Request { executor, sponsor, ttl, payload } = Request::decode(capability, &input)?;
        if let Origin::Direct(signed) = &origin {
            check_size("the signed async transaction", &signed.raw, MAX_INPUT_BYTES)?;
        }
        let create_commitment = |reserve| AsyncDelivery::Commitment {
            jobId: id,
            precompile: capability.precompile(),
            executor: executor.address,
            sponsor,
            caller,
            txOrigin: if let Origin::Direct(signed) = &origin { signed.sender } else { VALIDATOR },
            ttl,
            reserve,
            longRunning: capability == Capability::Agent,
            input,
        };

        let (execution, phase2) = match payload {
            Payload::Llm { input, seed } => {
                let rates = LlmRates::fetch(&self.anvil, &input.model).await?;
                self.send_commitment(create_commitment(rates.get_reserve())).await?;
                let (model, now) = (self.executor.clone(), self.head.timestamp);
                (self.start_execution(capability, |fault| run_llm(model, *input, seed, rates, now, fault)), None)
            }
            Payload::Agent { envelope, payload } => {
                require_listed_model(&self.anvil, &payload.model).await?;
                self.send_commitment(create_commitment(get_agent_reserve(envelope.gasLimit, envelope.maxFee))).await?;
                match apply_secrets(&self.anvil, executor, caller, &payload).await {
                    Ok(task) => accept_agent_task(id, &envelope, task),
                    // Only the executor can detect invalid secrets, and it reports nothing.
                    Err(error) => {
                        self.record_dropped(id, error);
                        (Execution::Abandoned, None)
                    }
                }
            }
        };
        let last_block = self.head.number + 1 + ttl;
        self.jobs.push(Job { id, last_block, execution, capability, stage: Stage::AwaitingReplay { origin, phase2 } });
        Ok(())
    }

    async fn send_commitment(&self, job: AsyncDelivery::Commitment) -> Result<(), EmulatorError> {
        let spendable_call = RitualWallet::spendableCall { sponsor: job.sponsor, caller: job.caller };
        let spendable = self.anvil.call(WALLET, &spendable_call).await?;
        reject_if(spendable < job.reserve, ValidationError::InsufficientFunds { reserve: job.reserve, spendable })?;
        let commit = AsyncDelivery::commitCall { job, prevTimestamp: U256::from(self.head.timestamp) };
        Ok(self.send_system_call(DELIVERY, &commit).await?)
    }

    /// Spawns `execute` with the next injected fault of `capability`.
    fn start_execution<F>(
        &mut self,
        capability: Capability,
        execute: impl FnOnce(Option<InjectedFault>) -> F,
    ) -> Execution
    where
        F: Future<Output = Output> + Send + 'static,
    {
        let fault_index = self.injected_faults.iter().position(|(target, _)| *target == capability);
        let fault = fault_index.map(|index| self.injected_faults.remove(index).1);
        let not_before = match fault {
            Some(InjectedFault::Never) => return Execution::Abandoned,
            Some(InjectedFault::Late(seconds)) => self.head.timestamp.saturating_add(seconds),
            _ => 0,
        };
        Execution::Running { task: tokio::spawn(execute(fault)), not_before }
    }

    /// Mines the replay or the callback of a ready job, in a block of its own.
    pub(super) async fn complete_job(&mut self, mut job: Job) -> Result<(), RpcError> {
        let Execution::Running { task, .. } = &mut job.execution else { return self.expire_job(job).await };
        let Ok(output) = task.await else { return self.expire_job(job).await };
        let Job { id, capability, stage, .. } = job;
        let (origin, phase2) = match stage {
            Stage::AwaitingReplay { origin, phase2 } => (origin, phase2),
            Stage::AwaitingCallback(callback) => {
                let deliver = AsyncDelivery::deliverCall { jobId: id, callback, result: output.bytes };
                self.send_system_call(DELIVERY, &deliver).await?;
                return self.mine_block().await;
            }
        };

        let precompile = capability.precompile();
        let stage_output = AsyncDelivery::stageCall { jobId: id, precompile, output: output.bytes };
        self.send_system_call(DELIVERY, &stage_output).await?;
        match origin {
            Origin::Scheduled { call_id, .. } => {
                self.send_system_call(SCHEDULER, &Scheduler::runCall { callId: call_id }).await?;
            }
            Origin::Direct(signed) => {
                self.send_signed(&signed).await.unwrap_or_else(|error| self.record_dropped(id, error));
            }
        }
        let ttl = phase2.as_ref().map_or(0, |phase2| phase2.ttl);
        let settle = AsyncDelivery::settleCall { jobId: id, precompile, fee: output.fee, phase2Ttl: ttl };
        self.send_system_call(DELIVERY, &settle).await?;
        self.mine_block().await?;

        if let Some(phase2) = phase2
            && self.anvil.call(TRACKER, &AsyncJobTracker::isPhase1SettledCall { jobId: id }).await?
        {
            let (Phase2 { task, callback, .. }, agent) = (*phase2, self.executor.clone());
            let execution = self.start_execution(capability, |fault| run_agent(agent, task, fault));
            let stage = Stage::AwaitingCallback(callback);
            self.jobs.push(Job { id, last_block: self.head.number + ttl, execution, capability, stage });
        }
        Ok(())
    }

    /// Ends a job with no callback and no retry. A held transaction is dropped.
    pub(super) async fn expire_job(&mut self, job: Job) -> Result<(), RpcError> {
        if let Execution::Running { task, .. } = &job.execution {
            task.abort();
        }
        if let Stage::AwaitingReplay { origin: Origin::Scheduled { call_id, .. }, .. } = job.stage {
            self.send_system_call(SCHEDULER, &Scheduler::skipCall { callId: call_id }).await?;
        }
        self.send_system_call(DELIVERY, &AsyncDelivery::expireCall { jobId: job.id }).await?;
        self.mine_block().await
    }
}

/// An agent job's phase 1, whose output is only a task id, and its phase 2.
fn accept_agent_task(id: B256, envelope: &AgentEnvelope, task: AgentTask) -> (Execution, Option<Box<Phase2>>) {
    let callback = AsyncDelivery::Callback {
        target: envelope.target,
        selector: envelope.selector,
        gasLimit: envelope.gasLimit,
        maxFee: envelope.maxFee,
        maxPriorityFee: envelope.maxPriorityFee,
    };
    let output = Output { bytes: (id.to_string(),).abi_encode_params().into(), fee: AGENT_PHASE1_FEE };
    let phase1 = Execution::Running { task: tokio::spawn(async { output }), not_before: 0 };
    (phase1, Some(Box::new(Phase2 { task, ttl: envelope.phase2Ttl, callback })))
}
