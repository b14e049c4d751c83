//! The inputs of Ritual's precompiles, field for field. Each is encoded flat, with no outer tuple.
//!
//! Nothing here is shared with Construe's contracts, so that an encoding error in either causes a rejection.

alloy_sol_types::sol! {
    #[derive(Default, PartialEq)]
    struct StorageRef {
        string platform;
        string path;
        string keyRef;
    }

    #[derive(Default)]
    struct AgentEnvelope {
        address executor;
        address sponsor;
        uint64 ttl;
        uint64 phase2Ttl;
        bool callbackEnabled;
        address target;
        bytes4 selector;
        uint64 gasLimit;
        uint128 maxFee;
        uint128 maxPriorityFee;
        uint256 value;
        bytes32 applicationContext;
        bytes payload;
    }

    #[derive(Default)]
    struct AgentPayload {
        uint8 version;
        address[] secretOwners;
        bytes[] encryptedSecrets;
        bytes[] secretSignatures;
        bytes userPublicKey;
        uint16 cliType;
        string prompt;
        StorageRef convoHistory;
        StorageRef output;
        StorageRef[] skills;
        StorageRef systemPrompt;
        string model;
        string[] tools;
        uint16 maxTurns;
        uint32 maxTokens;
        string rpcUrls;
    }

    /// Fields 0 to 15 of an LLM call. `sol!` cannot encode a tuple of all 32 fields.
    struct LlmInput {
        address executor;
        address sponsor;
        address[] secretOwners;
        bytes[] encryptedSecrets;
        uint256 ttl;
        bytes[] secretSignatures;
        bytes userPublicKey;
        string messagesJson;
        string model;
        int256 frequencyPenalty;
        string logitBiasJson;
        bool logprobs;
        int256 maxCompletionTokens;
        string metadataJson;
        string modalitiesJson;
        uint256 n;
    }

    /// The same bytes, decoded for fields 16 to 31.
    struct LlmOptions {
        bytes32[16] firstFields;
        bool parallelToolCalls;
        int256 presencePenalty;
        string reasoningEffort;
        bytes responseFormatData;
        int256 seed;
        string serviceTier;
        string stopJson;
        bool stream;
        int256 temperature;
        bytes toolChoiceData;
        bytes toolsData;
        int256 topLogprobs;
        int256 topP;
        string user;
        bool piiEnabled;
        StorageRef convoHistory;
    }
}
