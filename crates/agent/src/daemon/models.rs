//! Ensures that the model which an answer records is listed, and is the one that ran.

use construe_client::contracts::executors::ExecutorClient;

use super::DaemonError;
use crate::Agents;

/// An answer could not record its model truthfully.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelRecordError {
    /// The oracle would refuse answers from this model.
    #[error(
        "the deployment does not list the model {model:?}, so it would refuse its answers. It lists {listed:?}; \
         a majority can add one with `construe executor vote-model`"
    )]
    NotListed {
        /// A model that the operator chose.
        model: String,
        /// The oracle's list.
        listed: Vec<String>,
    },
    /// The server might answer with another model than this one.
    #[error(
        "the model server does not list {0:?}, so another model might answer under that name. Name the model that \
         it runs with --model, or pass --model-alias NAME=ID if it runs this one under another ID"
    )]
    NotServed(String),
}

/// Checks every model that a job can use now. The oracle never delists one, so a server may lack all but one of them.
pub(super) async fn check_models(agents: &Agents, client: &ExecutorClient) -> Result<(), DaemonError> {
    let listed = client.list_models().await?;
    if client.records_models()
        && let Some(model) = agents.models.iter().find(|model| !listed.contains(model))
    {
        return Err(ModelRecordError::NotListed { model: model.clone(), listed }.into());
    }
    if !agents.models.is_empty() {
        return Ok(agents.check_models(&listed).await?);
    }
    let mut errors = Vec::new();
    for model in &listed {
        let check = async {
            agents.check_models(std::slice::from_ref(model)).await?;
            Ok::<_, DaemonError>(check_served(agents, client, model).await?)
        };
        errors.extend(check.await.err());
    }
    if errors.len() == listed.len() {
        return errors.into_iter().next().map_or(Ok(()), Err);
    }
    errors.iter().for_each(|error| tracing::warn!("jobs on one listed model will fail: {error}"));
    Ok(())
}

/// Checks that the server has `model`, which a job names, unless [`Agents::models`] replaces it.
pub(super) async fn check_served(
    agents: &Agents,
    client: &ExecutorClient,
    model: &str,
) -> Result<(), ModelRecordError> {
    if client.records_models() && agents.models.is_empty() && agents.model_client.lacks_model(model).await {
        return Err(ModelRecordError::NotServed(model.to_owned()));
    }
    Ok(())
}
