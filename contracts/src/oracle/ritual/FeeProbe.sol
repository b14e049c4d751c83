// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Pricing} from "./Pricing.sol";

/// @notice Quotes `RitualOracle.fees()` before the oracle exists. It is never deployed: an `eth_call` of its creation
/// code returns the ABI-encoded `Fees`.
contract FeeProbe is Pricing {
    /// @param baseFee The latest block's base fee in wei, which nodes hide from `eth_call`.
    constructor(uint256 baseFee) {
        referenceGasPrice = getNextGasPrice(baseFee);
        bytes memory encodedFees = abi.encode(_getFees());
        assembly ("memory-safe") {
            return(add(encodedFees, 32), mload(encodedFees))
        }
    }
}
