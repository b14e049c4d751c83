// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The functions of Ritual mainnet's system contracts that `RitualOracle` calls.
interface IRitualWallet {
    /// @notice Adds `msg.value` to the caller's balance.
    function deposit() external payable;
    /// @notice Returns the balance that is not in escrow, in wei.
    /// @param account The account to read.
    function availableBalance(address account) external view returns (uint256);
}

interface IScheduler {
    /// @notice Schedules calls to the caller's `onScheduledExecution`, and charges the rent.
    /// @param data The callback's argument.
    /// @param gas The gas limit of each execution.
    /// @param startBlock The block of the first execution.
    /// @param numCalls The number of executions.
    /// @param frequency The blocks between executions.
    /// @param ttl The blocks after which a due execution is skipped.
    /// @param maxFee The maximum fee per gas, in wei.
    /// @param maxPriorityFee The maximum priority fee per gas, in wei.
    /// @param value The wei sent with each execution.
    /// @param sponsor The account whose wallet balance pays.
    function schedule(
        bytes calldata data,
        uint32 gas,
        uint32 startBlock,
        uint32 numCalls,
        uint32 frequency,
        uint32 ttl,
        uint256 maxFee,
        uint256 maxPriorityFee,
        uint256 value,
        address sponsor
    ) external returns (uint256 callId);

    /// @notice The rent in wei, which `schedule` charges for every block until the schedule expires.
    // forge-lint: disable-next-line(mixed-case-function)
    function SCHEDULED_RESIDENCY_FEE_PER_BLOCK() external view returns (uint256);
}

interface ITeeRegistry {
    struct Node {
        address paymentAddress;
        address teeAddress;
        uint8 teeType;
        bytes executorSecretsAuthPublicKey;
        string endpoint;
        bytes32 mTlsSpkiHash;
        uint8 capability;
    }

    struct Service {
        Node node;
        bool isValid;
        bytes32 workloadId;
    }

    /// @notice Returns every executor with a capability.
    /// @param capability The executor capability: 0 for agents, 1 for inference.
    /// @param checkValidity Whether the attestation must be valid.
    function getServicesByCapability(uint8 capability, bool checkValidity) external view returns (Service[] memory);
    /// @notice Returns one executor.
    /// @param teeAddress The executor's TEE address.
    /// @param checkValidity Whether the attestation must be valid.
    function getService(address teeAddress, bool checkValidity) external view returns (Service memory);
    /// @notice Returns the progress of the capability index. The indexed getters require `finalized`.
    function getCapabilityIndexStatus()
        external
        view
        returns (uint256 cursor, uint256 total, bool initialized, bool finalized);
    /// @notice Returns the number of indexed executors with a capability.
    /// @param capability The executor capability: 0 for agents, 1 for inference.
    function getIndexedServiceCountByCapability(uint8 capability) external view returns (uint256);
    /// @notice Returns the address of one indexed executor.
    /// @param capability The executor capability: 0 for agents, 1 for inference.
    /// @param index The zero-based index.
    function getIndexedServiceByCapabilityAt(uint8 capability, uint256 index) external view returns (address);
}

interface ISecretsAccess {
    /// @notice Checks whether a delegate has an unexpired grant for a secret.
    /// @dev Ritual also returns the grant's policy, which is not decoded.
    /// @param owner The secret's owner.
    /// @param delegate The contract that may use the secret.
    /// @param secretHash The keccak256 of the encrypted secret.
    function checkAccess(address owner, address delegate, bytes32 secretHash) external view returns (bool);
}

interface IModelRegistry {
    /// @notice Returns the ids of all listed models, of every modality.
    function getAllModels() external view returns (string[] memory);

    /// @notice Checks whether a model is listed.
    /// @param model The model's id.
    function modelExists(string calldata model) external view returns (bool);

    /// @notice Returns a model's `ModelInfo`.
    /// @dev Ritual's `ModelInfo` is a struct of 17 static fields.
    /// @param model The model's id.
    function getModel(string calldata model) external view returns (uint256[17] memory);
}

IRitualWallet constant WALLET = IRitualWallet(0xF04076756d8129Baec46Dc0F1c526Baec490C393);
IScheduler constant SCHEDULER = IScheduler(0x4E0abeE2233D73E66382b45244F7459B34E1490E);
ITeeRegistry constant TEE_REGISTRY = ITeeRegistry(0xf4495DC72143D44A93AB0ecE4d6D63a216b27839);
ISecretsAccess constant SECRETS_ACCESS = ISecretsAccess(0x0cEae62e2082829226eF5821Bb662483Db17A71F);
IModelRegistry constant MODEL_REGISTRY = IModelRegistry(0xd190Aa03c401ef5CEcE00927b522974c0f330b97);
address constant ASYNC_DELIVERY = 0x508f57AE70967Da28AE0Ab6b95532878c4D0F440;

address constant LLM_PRECOMPILE = address(0x0802);
address constant AGENT_PRECOMPILE = address(0x080C);
address constant TX_HASH_PRECOMPILE = address(0x0830);

uint8 constant AGENT_CAPABILITY = 0;
uint8 constant LLM_CAPABILITY = 1;
uint8 constant TDX = 1;
