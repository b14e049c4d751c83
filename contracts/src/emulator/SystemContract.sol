// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

address constant WALLET = 0xF04076756d8129Baec46Dc0F1c526Baec490C393;
address constant TRACKER = 0xf00385449fD961925A0B125F5f30b29B682D4bFb;
address constant DELIVERY = 0x508f57AE70967Da28AE0Ab6b95532878c4D0F440;
address constant SCHEDULER = 0x4E0abeE2233D73E66382b45244F7459B34E1490E;
address constant TX_HASH_PRECOMPILE = address(0x0830);

/// @dev The devnet's block builder. Its ordinary transactions replace Ritual's system transactions.
address constant VALIDATOR = 0xa0Ee7A142d267C1f36714E4a8F75612F20a79720;

/// @notice The base of the emulated system contracts. None has a constructor: their code is set at genesis.
abstract contract SystemContract {
    /// @notice Thrown if `caller` is not the block builder, AsyncDelivery or the Scheduler.
    error NotSystem(address caller);

    modifier onlySystem() {
        _requireSystem();
        _;
    }

    function _requireSystem() private view {
        if (msg.sender != VALIDATOR && msg.sender != DELIVERY && msg.sender != SCHEDULER) revert NotSystem(msg.sender);
    }

    function _getGasPrice(uint256 maxFee, uint256 maxPriorityFee) internal view returns (uint256) {
        uint256 uncappedPrice = block.basefee + maxPriorityFee;
        return uncappedPrice < maxFee ? uncappedPrice : maxFee;
    }
}
