// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ICreditOffers} from "../interfaces/ICreditOffers.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {Collateral} from "../libraries/Collateral.sol";
import {Account, CreditOffer} from "../types/Order.sol";
import {Pool, Position} from "../types/Pool.sol";
import {Fpmm} from "./Fpmm.sol";
import {MarketStorage} from "./MarketStorage.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

// Credit is at most a market's cash, and its cost at most its amount.
// forge-lint: disable-start(unsafe-typecast)

/// @notice The part of `MarketAccounts` that runs `ICreditOffers`.
/// @dev Offers can be taken only while trading is open. Later, a seller could know that the market will be void.
abstract contract MarketCredit is MarketStorage {
    using Collateral for address;

    /// @notice See `ICreditOffers.offerCredit`.
    function offerCredit(uint256 marketId, uint256 amount, uint16 priceBps) external {
        Pool storage poolData = _getTradingPool(marketId, block.timestamp);
        if (amount < _getMinOrderSize() || priceBps == 0 || priceBps > Fpmm.BPS) {
            revert ICreditOffers.InvalidCreditOffer(amount, priceBps);
        }
        Position storage position = _positions[marketId][msg.sender];
        uint256 cashOut = _withdraw(poolData, position, _removeOffer(marketId, msg.sender));
        uint256 credit = _getCredit(position.net);
        if (amount > credit) revert ICreditOffers.NotEnoughCredit(amount, credit);

        _deposit(poolData, position, amount, MAX_CASH);
        _creditOffers[marketId].push(CreditOffer({seller: msg.sender, amount: uint80(amount), priceBps: priceBps}));
        _accounts[marketId][msg.sender].offerNumber = SafeCastLib.toUint32(_creditOffers[marketId].length);

        emit ICreditOffers.CreditOffered(marketId, msg.sender, amount, priceBps);
        COLLATERAL.send(msg.sender, cashOut);
    }

    /// @notice See `ICreditOffers.cancelCreditOffer`.
    function cancelCreditOffer(uint256 marketId) external {
        Pool storage poolData = _getUnsettledPool(marketId);
        uint256 amount = _removeOffer(marketId, msg.sender);
        _requireAtLeast(amount, 0);
        uint256 cashOut = _withdraw(poolData, _positions[marketId][msg.sender], amount);

        emit ICreditOffers.CreditOffered(marketId, msg.sender, 0, 0);
        COLLATERAL.send(msg.sender, cashOut);
    }

    /// @notice See `ICreditOffers.buyCredit`.
    function buyCredit(uint256 marketId, address seller, uint256 amount, uint16 maxPriceBps, uint256 deadline)
        external
        payable
        returns (uint256 cost)
    {
        _requireModel(_getTradingPool(marketId, deadline));
        _requireAtLeast(amount, 0);
        (Account storage sellerAccount, Account storage buyer) =
            (_accounts[marketId][seller], _accounts[marketId][msg.sender]);
        uint256 offered = _getOfferedCredit(marketId, sellerAccount);
        if (amount > offered) revert ICreditOffers.NotEnoughCredit(amount, offered);
        CreditOffer storage offer = _creditOffers[marketId][sellerAccount.offerNumber - 1];
        if (offer.priceBps > maxPriceBps) revert ICreditOffers.CreditPriceExceeded(offer.priceBps, maxPriceBps);
        cost = Math.divUp(amount * offer.priceBps, Fpmm.BPS);

        if (amount == offered) _removeOffer(marketId, seller);
        else offer.amount -= uint80(amount);
        _openPosition(marketId, msg.sender);
        buyer.boughtCredit += uint80(amount);
        buyer.creditCost += int256(cost);
        sellerAccount.creditCost -= int256(cost);

        emit ICreditOffers.CreditSold(marketId, seller, msg.sender, amount, cost);
        COLLATERAL.collectAndRefund(cost);
        COLLATERAL.send(seller, cost);
    }

    /// @notice See `ICreditOffers.getCreditOffers`.
    function getCreditOffers(uint256 marketId, uint256 offset, uint256 maxCount)
        external
        view
        returns (CreditOffer[] memory offers, uint256 total)
    {
        total = _creditOffers[marketId].length;
        offers = new CreditOffer[](Math.min(Math.zeroFloorSub(total, offset), maxCount));
        for (uint256 i; i < offers.length; ++i) {
            offers[i] = _creditOffers[marketId][offset + i];
        }
    }

    function _getOfferedCredit(uint256 marketId, Account storage account) internal view returns (uint256) {
        return account.offerNumber == 0 ? 0 : _creditOffers[marketId][account.offerNumber - 1].amount;
    }

    /// @return amount The unsold credit of the offer, or zero if `seller` has none.
    function _removeOffer(uint256 marketId, address seller) private returns (uint256 amount) {
        uint32 number = _accounts[marketId][seller].offerNumber;
        if (number == 0) return 0;
        CreditOffer[] storage offers = _creditOffers[marketId];
        CreditOffer storage last = offers[offers.length - 1];
        amount = offers[number - 1].amount;
        offers[number - 1] = last;
        _accounts[marketId][last.seller].offerNumber = number;
        _accounts[marketId][seller].offerNumber = 0;
        offers.pop();
    }
}
// forge-lint: disable-end(unsafe-typecast)
