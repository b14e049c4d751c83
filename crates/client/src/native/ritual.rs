//! The addresses and functions of Ritual's system contracts that `deploy` and `operate` use.

use alloy_primitives::{Address, address};

/// The chain id of Ritual mainnet.
pub const CHAIN_ID: u64 = 784;

/// The address of RitualWallet.
pub const WALLET: Address = address!("0xF04076756d8129Baec46Dc0F1c526Baec490C393");
/// The address of AsyncJobTracker.
pub const JOB_TRACKER: Address = address!("0xf00385449fD961925A0B125F5f30b29B682D4bFb");
/// The address of the Scheduler.
pub const SCHEDULER: Address = address!("0x4E0abeE2233D73E66382b45244F7459B34E1490E");
/// The address of TEEServiceRegistry.
pub const SERVICE_REGISTRY: Address = address!("0xf4495DC72143D44A93AB0ecE4d6D63a216b27839");
/// The address of SecretsAccessControl.
pub const ACCESS_CONTROL: Address = address!("0x0cEae62e2082829226eF5821Bb662483Db17A71F");
/// The address of ModelPricingRegistry.
pub const MODEL_REGISTRY: Address = address!("0xd190Aa03c401ef5CEcE00927b522974c0f330b97");

/// The name and address of every system contract that `RitualOracle` depends on.
pub const SYSTEM_CONTRACTS: [(&str, Address); 7] = [
    ("RitualWallet", WALLET),
    ("AsyncJobTracker", JOB_TRACKER),
    ("AsyncDelivery", address!("0x508f57AE70967Da28AE0Ab6b95532878c4D0F440")),
    ("Scheduler", SCHEDULER),
    ("TEEServiceRegistry", SERVICE_REGISTRY),
    ("SecretsAccessControl", ACCESS_CONTROL),
    ("ModelPricingRegistry", MODEL_REGISTRY),
];

alloy_sol_types::sol! {
    struct Node {
        address paymentAddress;
        address teeAddress;
        uint8 teeType;
        bytes publicKey;
        string endpoint;
        bytes32 mTlsSpkiHash;
        uint8 capability;
    }

    struct Service {
        Node node;
        bool isValid;
        bytes32 workloadId;
    }

    /// The default value imposes no restriction.
    #[derive(Default)]
    struct Policy {
        string[] list0;
        string[] list1;
        string[] list2;
        string[] list3;
        string[] list4;
        string text0;
        string text1;
    }

    function getServicesByCapability(uint8 capability, bool checkValidity) external view returns (Service[]);
    function grantAccess(address delegate, bytes32 hash, uint256 expiresAtBlock, Policy policy) external;
    function modelExists(string model) external view returns (bool);
    function SCHEDULED_RESIDENCY_FEE_PER_BLOCK() external view returns (uint256);
    function hasPendingJobForTxOrigin(address txOrigin) external view returns (bool);
    function reservedBalance(address sponsor) external view returns (uint256);
    /// Ritual returns more fields after these.
    function escrows(bytes32 jobId) external view returns (address sponsor, uint256 reserved, uint256 paid, uint64 expiryBlock);
    function expire(bytes32 jobId) external;

    event JobAdded(
        address indexed executor,
        bytes32 indexed jobId,
        address indexed precompile,
        uint256 commitBlock,
        bytes input,
        address caller,
        address txOrigin,
        bytes32 prevHash,
        uint256 prevNumber,
        uint256 prevTimestamp,
        uint256 ttl,
        uint256 createdAt
    );
}
