//! The frozen ABI of protocol 1's `Lens`. Enums are declared as `uint8`.

use alloy_sol_types::sol;

sol! {
    interface Lens {
        struct Pool {
            uint80 reserve0;
            uint80 reserve1;
            uint80 cash;
            uint16 tick;
            uint32 closesAt;
            uint16 tickMinutes;
            uint16 points;
            uint16 feeBps;
            uint8 outcomes;
            uint80 fees;
            uint88 volume;
            address terms;
            uint96 liquidity;
            address creator;
            uint32 createdAt;
            uint32 disputeWindow;
            bool isFinal;
            uint8 result;
            uint80 feesShared;
            uint176 feesPerLiquidity;
            address bountyWinner;
            uint96 rewards;
        }

        struct Holding {
            int256 net;
            uint256[] shares;
            bool claimed;
            uint256 liquidity;
            uint256 initialLiquidity;
            uint32 unlocksAt;
            uint256 fees;
        }

        struct Resolution {
            bytes32 journalHead;
            address dossier;
            uint32 verdictAt;
            uint8 outcome;
            uint16 confidenceBps;
            uint32 steps;
            uint32 attempts;
            uint32 failedAttemptCount;
            uint64 judgeJob;
            uint32 judgments;
            uint8 tryCount;
            uint8 malformed;
        }

        struct DisputeStatus {
            bool disputed;
            bool changed;
            uint8 outcome;
            uint32 cases;
        }

        struct Step {
            uint8 kind;
            uint8 code;
            uint32 attempt;
            uint32 time;
            uint64 jobId;
            uint64 seed;
            address actor;
            address text;
            bytes32 textHash;
            bytes32 digest;
            bytes32 workloadId;
        }

        struct Snapshot {
            uint64 blockNumber;
            uint64 timestamp;
            uint64 marketCount;
            uint256 minLiquidity;
            uint256 bounty;
            uint256 investigationFee;
            uint256 retryFee;
        }

        struct MarketView {
            uint64 id;
            Pool pool;
            bytes terms;
            uint256[] reserves;
            uint256[] history;
            Resolution resolution;
            DisputeStatus disputeStatus;
            uint8 jobState;
            uint32 jobDeadline;
            address starter;
        }

        struct JournalEntry {
            Step step;
            bytes text;
        }

        struct Balances {
            uint256 native;
            uint256 collateral;
            uint256 allowance;
        }

        function snapshot() external view returns (Snapshot);
        function balances(address account) external view returns (Balances);
        function markets(uint256 newest, uint256 maxCount) external view returns (Snapshot state, MarketView[] items);
        function journal(uint256 marketId, uint256 offset) external view returns (JournalEntry[]);
        function market(uint256 marketId, address account) external view returns (
            Snapshot state, MarketView marketView, JournalEntry[] entries, Holding holding, Balances accountBalances
        );
        function portfolio(address account, uint256 offset, uint256 maxCount) external view returns (
            Snapshot state, uint256 total, MarketView[] items, Holding[] holding, Balances accountBalances
        );
    }
}
