// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {CreditOffer} from "../types/Order.sol";

/// @notice Sales of credit in `Market`.
/// @dev The buyer pays the seller, not the market, so no deposit and no refund changes. Bought credit is paid with a
/// winning outcome, and is worth nothing if the market is void.
interface ICreditOffers {
    /// @notice Emitted when the offer of `seller` becomes `amount` at `priceBps`. Both are zero if it is cancelled.
    event CreditOffered(uint256 indexed marketId, address indexed seller, uint256 amount, uint16 priceBps);
    /// @notice Emitted when `buyer` pays `cost` to `seller` for `amount` of credit.
    event CreditSold(
        uint256 indexed marketId, address indexed seller, address indexed buyer, uint256 amount, uint256 cost
    );

    /// @notice Thrown if the credit `requested` exceeds that `held`, or on offer.
    error NotEnoughCredit(uint256 requested, uint256 held);
    /// @notice Thrown if `amount` is under a hundredth of `MIN_LIQUIDITY`, or `priceBps` is not from 1 to 10,000.
    error InvalidCreditOffer(uint256 amount, uint256 priceBps);
    /// @notice Thrown if an offer's `priceBps` exceeds the buyer's `maxPriceBps`.
    error CreditPriceExceeded(uint256 priceBps, uint256 maxPriceBps);

    /// @notice Offers the caller's credit while trading is open, replacing any earlier offer. It cannot be spent meanwhile.
    /// @param marketId The market's id.
    /// @param amount The credit to offer.
    /// @param priceBps The price, in basis points of the amount.
    function offerCredit(uint256 marketId, uint256 amount, uint16 priceBps) external;

    /// @notice Takes back the unsold part of the caller's offer.
    /// @param marketId The market's id.
    function cancelCreditOffer(uint256 marketId) external;

    /// @notice Buys offered credit while trading is open. Surplus native coin is returned.
    /// @param marketId The market's id.
    /// @param seller The account whose offer to take.
    /// @param amount The credit to buy.
    /// @param maxPriceBps The highest price to accept.
    /// @param deadline The last timestamp at which the call may execute.
    /// @return cost The amount paid to `seller`, rounded up.
    function buyCredit(uint256 marketId, address seller, uint256 amount, uint16 maxPriceBps, uint256 deadline)
        external
        payable
        returns (uint256 cost);

    /// @notice Returns a page of a market's offers, in no particular order, and their total number.
    /// @param marketId The market's id.
    /// @param offset The number of items to skip.
    /// @param maxCount The maximum number of items to return.
    function getCreditOffers(uint256 marketId, uint256 offset, uint256 maxCount)
        external
        view
        returns (CreditOffer[] memory offers, uint256 total);
}
