//! Sends a confirmed action, with any allowance step before it, and waits for its receipt.

use std::cell::Cell;
use std::pin::pin;

use alloy_primitives::{Address, Bytes, U64, U256};
use construe_client::contracts::transactions::Approval;
use construe_client::rpc::{Block, Receipt, Transaction};
use futures::future::{Either, LocalBoxFuture, select};
use serde_json::{Value, json};

use super::permit::PermitSigner;
use super::plan::{Plan, estimate_gas_limit};
use super::revert_messages::is_transfer_failure;
use super::tracker::{PendingTransaction, SendMethod};
use super::{Action, SignError, transaction_list};
use crate::state::account;
use crate::state::chain::get_chain;
use crate::state::provider::{Provider, WalletError};

const CONFIRM_PROMPT: &str = "Confirm in your wallet";
const APPROVE_PROMPT: &str = "Approve the exact amount in your wallet";

/// Signs `message` with `personal_sign`, which moves no money and so needs no review.
pub async fn sign_message(signer: Address, message: &str) -> Result<Bytes, SignError> {
    let params = json!([Bytes::copy_from_slice(message.as_bytes()), signer]);
    match account::get_provider() {
        Some(provider) => Ok(provider.request("personal_sign", params).await?),
        None if account::get_demo_name(signer).is_some() => {
            Ok(get_chain().rpc.send_request("personal_sign", params).await?)
        }
        None => Err(WalletError::Unauthorized.into()),
    }
}

pub(super) enum FlowProgress {
    /// The text says what the flow is waiting for.
    Waiting(&'static str),
    /// A send request failed with this error, and the transaction may have been broadcast anyway.
    Unconfirmed(SignError),
    /// An approval of this amount was mined.
    Approved(U256),
}

pub(super) struct Flow<'a> {
    pub action: &'a Action,
    pub from: Address,
    /// `None` for a demo account, which the devnet's node signs for.
    pub provider: Option<Provider>,
    /// An earlier attempt at the action that may have been broadcast. The flow's first transaction takes its nonce.
    pub unconfirmed_attempt: Cell<Option<PendingTransaction>>,
    /// Returns false once the review has been closed or restarted.
    pub report_progress: &'a dyn Fn(FlowProgress) -> bool,
}

impl Flow<'_> {
    pub async fn run(&self, plan: Plan) -> Result<Receipt, SignError> {
        let transaction = self.action.to_transaction(self.from);
        let mut approve_prompt = APPROVE_PROMPT;
        let approvals = match (plan, &self.provider) {
            (Plan::Direct { .. }, _) => Vec::new(),
            (Plan::Batch(approvals), Some(provider)) => match self.send_batch(provider, &approvals).await {
                Err(SignError::Wallet(WalletError::Unsupported)) => approvals,
                result => return result,
            },
            (Plan::Permit(signer, approvals), Some(provider)) => match self.sign_permit(provider, &signer).await? {
                Some(with_permit) => return self.send(&self.action.title, with_permit, CONFIRM_PROMPT).await,
                None => {
                    approve_prompt = "Your wallet gave no usable permit. Approve the exact amount in it instead";
                    approvals
                }
            },
            (Plan::Approve(approvals) | Plan::Batch(approvals) | Plan::Permit(_, approvals), _) => approvals,
        };
        for approval in approvals {
            let title = format!("Approve {}", get_chain().deployment.collateral.symbol);
            self.send(&title, approval.to_transaction().with_sender(self.from), approve_prompt).await?;
            (self.report_progress)(FlowProgress::Approved(approval.amount));
        }
        self.send(&self.action.title, transaction, CONFIRM_PROMPT).await
    }

    /// The action's transaction inside `withPermit`. `None` if the wallet cannot make a permit that the token accepts.
    async fn sign_permit(&self, provider: &Provider, signer: &PermitSigner) -> Result<Option<Transaction>, SignError> {
        self.prepare_prompt("Sign the exact allowance in your wallet").await?;
        let transaction = match signer.wrap_call(provider, &self.action.call).await {
            Ok(data) => Transaction { data, ..self.action.to_transaction(self.from) },
            Err(WalletError::Unsupported | WalletError::Malformed(_) | WalletError::Other(_)) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        match estimate_gas_limit(&transaction).await {
            Err(error) if is_transfer_failure(&error) => Ok(None),
            result => Ok(result.map(|_| Some(transaction))?),
        }
    }

    /// Checks the wallet's chain and account, which can change at any moment without an event.
    async fn prepare_prompt(&self, prompt: &'static str) -> Result<(), SignError> {
        if !(self.report_progress)(FlowProgress::Waiting(if self.provider.is_some() { prompt } else { "Sending" })) {
            return Err(SignError::ReviewClosed);
        }
        let selected = match &self.provider {
            Some(provider) => {
                provider.select_chain(&get_chain().deployment).await?;
                Some(provider.get_account("eth_accounts").await?)
            }
            None => leptos::prelude::untrack(account::get_address),
        };
        if selected == Some(self.from) { Ok(()) } else { Err(SignError::AccountChanged) }
    }

    /// The record of a transaction that is about to be requested, and the id of the attempt that it supersedes.
    async fn create_record(
        &self,
        title: &str,
        transaction: Transaction,
        method: SendMethod,
    ) -> Result<(PendingTransaction, Option<String>), SignError> {
        let rpc = &get_chain().rpc;
        // The head is read first, so that the nonce is unused at that block.
        let since = rpc.get_latest_header().await?.number;
        let nonce = rpc.get_nonce(self.from, Block::Pending).await?;
        let earlier = self.unconfirmed_attempt.take();
        if let Some(earlier) = &earlier
            && earlier.is_broadcast(nonce).await
        {
            return Err(SignError::AlreadySent);
        }
        Ok((PendingTransaction::new(title, transaction, method, nonce, since), earlier.map(|earlier| earlier.id)))
    }

    async fn send(&self, title: &str, transaction: Transaction, prompt: &'static str) -> Result<Receipt, SignError> {
        let mut request = json!(transaction);
        let (record, gas_limit) = futures::join!(
            self.create_record(title, transaction.clone(), SendMethod::Transaction),
            estimate_gas_limit(&transaction)
        );
        let (sent, superseded_id) = record?;
        request["gas"] = json!(U64::from(gas_limit?));
        // A wallet that has just switched chains then rejects it, instead of paying the same address there.
        request["chainId"] = json!(U64::from(get_chain().deployment.chain_id));
        // Of two requests with one nonce, only one can be mined. The RPC client repeats a request on another host.
        if self.provider.is_none() || superseded_id.is_some() {
            request["nonce"] = json!(sent.nonce.map(U64::from));
        }
        self.prepare_prompt(prompt).await?;
        let reply = async {
            match &self.provider {
                Some(provider) => Ok(provider.request("eth_sendTransaction", json!([request])).await?),
                None => Ok(get_chain().rpc.send_request("eth_sendTransaction", json!([request])).await?),
            }
        };
        self.submit(sent, superseded_id, Box::pin(reply)).await
    }

    async fn send_batch(&self, provider: &Provider, approvals: &[Approval]) -> Result<Receipt, SignError> {
        let transaction = self.action.to_transaction(self.from);
        let calls = approvals.iter().map(|approval| approval.to_transaction()).chain([transaction.clone()]);
        let calls: Value = calls.map(|call| json!({"to": call.to, "data": call.data, "value": call.value})).collect();
        let (sent, superseded_id) = self.create_record(&self.action.title, transaction, SendMethod::Batch).await?;
        let batch = json!({
            "version": "2.0.0",
            // With an id of our own, the batch's status can be requested even if the reply is lost.
            "id": sent.id,
            "from": self.from,
            "chainId": U64::from(get_chain().deployment.chain_id),
            "atomicRequired": true,
            "calls": calls,
        });
        self.prepare_prompt(CONFIRM_PROMPT).await?;
        let reply = async {
            let reply: Value = provider.request("wallet_sendCalls", json!([batch])).await?;
            Ok(reply["id"].as_str().ok_or(WalletError::Malformed("wallet_sendCalls"))?.to_owned())
        };
        self.submit(sent, superseded_id, Box::pin(reply)).await
    }

    /// Stores `sent`, then makes the `request` for its hash or batch id, and tracks it unless that is rejected.
    async fn submit(
        &self,
        mut sent: PendingTransaction,
        superseded_id: Option<String>,
        request: LocalBoxFuture<'_, Result<String, SignError>>,
    ) -> Result<Receipt, SignError> {
        let request_id = sent.id.clone();
        transaction_list::add_request(&sent);
        // A wallet may broadcast the transaction and never reply.
        let mined = pin!(sent.clone().wait_until_mined(|| transaction_list::is_listed(&request_id)));
        let reply = match select(request, mined).await {
            Either::Left((reply, _)) => reply.map(|id| sent.acknowledge(id)),
            Either::Right((hash, _)) => {
                sent.set_hash(hash);
                Ok(())
            }
        };
        let pending = FlowProgress::Waiting(match sent.title == self.action.title {
            true => "Pending. You can close this and follow it in the tray.",
            false => "The approval is pending. Keep this open to send the transaction after it.",
        });
        let progress = match reply {
            Ok(()) => {
                superseded_id.iter().for_each(|id| transaction_list::dismiss_entry(id));
                pending
            }
            Err(error) if error.is_rejection() => {
                transaction_list::dismiss_entry(&request_id);
                return Err(error);
            }
            Err(error) => match get_chain().rpc.get_nonce(self.from, Block::Pending).await {
                Ok(next_nonce) if sent.is_broadcast(next_nonce).await => pending,
                _ => FlowProgress::Unconfirmed(error),
            },
        };
        transaction_list::dismiss_entry(&request_id);
        (self.report_progress)(progress);
        Ok(transaction_list::track_transaction(sent).await?)
    }
}
