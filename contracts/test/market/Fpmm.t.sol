// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Assets} from "../../src/market/Assets.sol";
import {Curve} from "../../src/market/Curve.sol";
import {bound, vm} from "../support/Vm.sol";

contract FpmmTest {
    uint256 private constant CAP = 1e24;

    function test_sale_takesTheMostThatKeepsTheProduct(uint256 sold, uint256 other, uint256 shares) public pure {
        (sold, other, shares) = (bound(sold, 1, CAP), bound(other, 1, CAP), bound(shares, 0, CAP));
        uint256[] memory reserves = new uint256[](2);
        (reserves[0], reserves[1]) = (other, sold);

        _sell(reserves, 1, shares);

        vm.assertGe(reserves[0] * reserves[1], sold * other, "product");
        vm.assertLt((reserves[0] - 1) * (reserves[1] - 1), sold * other, "one more set would be too many");
    }

    function test_trades_neverLowerTheProductOfThree(uint64[3] memory seeds, uint256 amount) public pure {
        uint256[] memory reserves = new uint256[](3);
        for (uint256 i; i < 3; ++i) {
            reserves[i] = bound(seeds[i], 1e12, 1e19);
        }
        uint256 opening = _getProduct(reserves);

        uint256 shares = _buy(reserves, 2, bound(amount, 1, 1e16));
        uint256 bought = _getProduct(reserves);
        _sell(reserves, 2, shares / 3);

        vm.assertGe(bought, opening, "after the buy");
        vm.assertGe(_getProduct(reserves), bought, "after the sale");
    }

    /// @dev Gnosis's first formula overflowed with many outcomes.
    function test_trades_doNotOverflowAtTheCapWith32Outcomes() public pure {
        uint256[] memory reserves = new uint256[](32);
        for (uint256 i; i < 32; ++i) {
            reserves[i] = CAP / 2;
        }
        uint256 sets = _sell(reserves, 0, _buy(reserves, 0, CAP / 2));
        vm.assertLe(sets, CAP / 2, "no gain");
        vm.assertGe(sets, CAP / 2 - 1e9, "only rounding lost");
    }

    function test_purchases_ofEveryAssetKeepTheProductAndWasteNothing(
        uint64[3] memory seeds,
        uint256 asset,
        uint256 cost
    ) public pure {
        uint256[] memory reserves = new uint256[](3);
        for (uint256 i; i < 3; ++i) {
            reserves[i] = bound(seeds[i], 1e15, 1e17);
        }
        (asset, cost) = (asset % 6, bound(cost, 1e3, 1e16));
        uint256 opening = _getProduct(reserves);

        uint256 shares = Curve.getSharesDown(reserves, asset, cost);
        uint256 exactCost = Curve.getCostUp(reserves, asset, shares);
        vm.assertLe(exactCost, cost, "the cost of those shares");
        vm.assertGt(Curve.getCostUp(reserves, asset, shares + 1), cost, "one more share would cost more");

        Curve.applyPurchase(reserves, asset, shares, exactCost);
        vm.assertGe(_getProduct(reserves), opening, "product");
    }

    function _buy(uint256[] memory reserves, uint256 outcome, uint256 amount) private pure returns (uint256 shares) {
        uint256 asset = Assets.encode(outcome, false, reserves.length);
        shares = Curve.getSharesDown(reserves, asset, amount);
        Curve.applyPurchase(reserves, asset, shares, amount);
    }

    function _sell(uint256[] memory reserves, uint256 outcome, uint256 shares) private pure returns (uint256 sets) {
        uint256 complement = Assets.encode(outcome, true, reserves.length);
        sets = shares - Curve.getCostUp(reserves, complement, shares);
        Curve.applyPurchase(reserves, complement, shares, shares - sets);
    }

    function _getProduct(uint256[] memory reserves) private pure returns (uint256) {
        return reserves[0] * reserves[1] * reserves[2];
    }
}
