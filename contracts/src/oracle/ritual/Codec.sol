// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Request} from "../../interfaces/IOracle.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";

/// @notice Encodes the inputs and decodes the outputs of Ritual's agent and LLM precompiles.
/// @dev Ritual expects flat tuples, which have too many fields for the stack. A struct encodes to the same bytes after
/// one offset word.
library Codec {
    /// @dev Blocks within which an executor must respond. The schedule's TTL of 500 must exceed it.
    uint64 private constant TTL = 300;
    uint64 private constant AGENT_PHASE2_TTL = 6000;
    int256 private constant NULL = -1;

    /// @notice The function that receives an agent's result, and the gas settings of that call.
    struct Callback {
        bytes4 selector;
        uint64 gasLimit;
        uint128 maxFee;
        uint128 maxPriorityFee;
    }

    struct Secret {
        address owner;
        bytes blob;
        bytes signature;
    }

    struct Ref {
        string platform;
        string path;
        string keyRef;
    }

    struct AgentEnvelope {
        address executor;
        address sponsor;
        uint64 ttl;
        uint64 phase2Ttl;
        bool callbackEnabled;
        address target;
        Callback callback;
        uint256 value;
        bytes32 applicationContext;
        bytes payload;
    }

    struct AgentPayload {
        uint8 version;
        address[] secretOwners;
        bytes[] encryptedSecrets;
        bytes[] secretSignatures;
        bytes userPublicKey;
        uint16 cliType;
        string prompt;
        Ref convoHistory;
        Ref output;
        Ref[] skills;
        Ref systemPrompt;
        string model;
        string[] tools;
        uint16 maxTurns;
        uint32 maxTokens;
        string rpcUrls;
    }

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
        Ref convoHistory;
    }

    function encodeAgentInput(address executor, Request memory request, Secret memory secret, Callback memory callback)
        internal
        view
        returns (bytes memory)
    {
        AgentPayload memory payload;
        payload.version = 1;
        (payload.secretOwners, payload.encryptedSecrets, payload.secretSignatures) =
        (new address[](1), new bytes[](1), new bytes[](1));
        payload.secretOwners[0] = secret.owner;
        payload.encryptedSecrets[0] = secret.blob;
        payload.secretSignatures[0] = secret.signature;
        payload.cliType = request.cliType;
        payload.prompt = request.prompt;
        payload.model = request.model;
        payload.maxTurns = request.maxTurns;
        payload.maxTokens = request.maxTokens;

        AgentEnvelope memory envelope;
        envelope.executor = executor;
        envelope.sponsor = address(this);
        envelope.ttl = TTL;
        envelope.phase2Ttl = AGENT_PHASE2_TTL;
        envelope.callbackEnabled = true;
        envelope.target = address(this);
        envelope.callback = callback;
        envelope.payload = _stripOffset(abi.encode(payload));
        return _stripOffset(abi.encode(envelope));
    }

    /// @dev Temperature is zero. Streaming and history stay off, since either would reveal the answer early.
    function encodeLlmInput(address executor, Request memory request) internal view returns (bytes memory) {
        LlmInput memory input;
        input.executor = executor;
        input.sponsor = address(this);
        input.ttl = TTL;
        input.messagesJson = request.prompt;
        input.model = request.model;
        input.maxCompletionTokens = int256(uint256(request.maxTokens));
        input.n = 1;
        input.parallelToolCalls = true;
        input.reasoningEffort = "medium";
        input.seed = int256(uint256(request.seed));
        input.serviceTier = "auto";
        input.topLogprobs = NULL;
        input.topP = 1000;
        return _stripOffset(abi.encode(input));
    }

    /// @dev Reverts if `result` is malformed. Ritual's agent can set `success` together with an error message, or
    /// without any text, and both are failures.
    /// @return ok Whether `text` is the agent's answer rather than an error message.
    function decodeAgentResult(bytes calldata result) internal pure returns (bool ok, bytes memory text) {
        (bool success, bytes memory reason, bytes memory answer) = abi.decode(result, (bool, bytes, bytes));
        if (!success || reason.length != 0) return (false, reason);
        if (answer.length == 0) return (false, "the agent returned no text");
        return (true, answer);
    }

    /// @dev Reverts if `output` is malformed.
    /// @return ok Whether `text` is the model's answer rather than the executor's error.
    function decodeLlmOutput(bytes calldata output) internal pure returns (bool ok, bytes memory text) {
        (bool hasError, bytes memory completion,, bytes memory reason) = abi.decode(output, (bool, bytes, bytes, bytes));
        if (hasError) return (false, reason);
        // The head words of the fields before `choices` are skipped as numbers.
        (, bytes[] memory choices) = abi.decode(completion, (uint256[7], bytes[]));
        (,, bytes memory message) = abi.decode(choices[0], (uint256, bytes, bytes));
        (, text) = abi.decode(message, (bytes, bytes));
        return (true, text);
    }

    /// @notice Encodes the EIP-191 message with which `owner` lets `executor` decrypt a secret for agent jobs.
    function encodeSecretAuthorization(address executor, address owner, bytes32 blobHash)
        internal
        view
        returns (bytes memory)
    {
        string memory scope = "precompile:0x000000000000000000000000000000000000080c";
        return
            abi.encodePacked(
                "RITUAL_SECRET_AUTHORIZATION_V1", uint16(53), scope, block.chainid, executor, owner, blobHash
            );
    }

    function _stripOffset(bytes memory encodedStruct) private pure returns (bytes memory) {
        return LibBytes.slice(encodedStruct, 32);
    }
}
