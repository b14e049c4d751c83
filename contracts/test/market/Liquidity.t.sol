// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {ALICE, BOB, CREATOR, FUNDS, MIN_LIQUIDITY, NO_DEADLINE, ScriptedTestBase} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

contract LiquidityTest is ScriptedTestBase {
    function test_add_failsOnceClosedOrLate() public {
        vm.expectPartialRevert(IMarket.DeadlinePassed.selector);
        market.addLiquidity{value: 1 ether}(id, 1 ether, 0, new uint256[](2), 0);
        uint256 poolClosesAt = market.pool(id).poolOpenUntil;
        uint256 endsAt = poolClosesAt - (poolClosesAt - vm.getBlockTimestamp()) / 10;
        vm.warp(endsAt - 1);
        stack.add(id, ALICE, 1 ether);
        vm.warp(endsAt);
        vm.expectRevert(abi.encodeWithSelector(IMarket.PoolClosed.selector, endsAt));
        stack.add(id, ALICE, 1 ether);
        vm.warp(closesAt);
        vm.expectPartialRevert(IMarket.TradingClosed.selector);
        stack.add(id, ALICE, 1 ether);
    }

    function test_changes_failWithTheWrongNumberOfBounds() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.BoundsDoNotMatchOutcomes.selector, 0, 2));
        market.addLiquidity{value: 1 ether}(id, 1 ether, 0, new uint256[](0), NO_DEADLINE);
        vm.expectRevert(abi.encodeWithSelector(IMarket.BoundsDoNotMatchOutcomes.selector, 3, 2));
        market.removeLiquidity(id, 1, new uint256[](3), NO_DEADLINE);
    }

    function test_add_failsIfThePriceMovedEitherWay() public {
        stack.buy(id, ALICE, 1, 100 ether);
        uint256[] memory minShares = new uint256[](2);
        vm.expectPartialRevert(IMarket.SlippageExceeded.selector);
        market.addLiquidity{value: 1 ether}(id, 1 ether, 1 ether, minShares, NO_DEADLINE);

        minShares[0] = 1;
        vm.expectRevert(abi.encodeWithSelector(IMarket.SlippageExceeded.selector, 0, 1));
        market.addLiquidity{value: 1 ether}(id, 1 ether, 0, minShares, NO_DEADLINE);
    }

    function test_remove_failsPastItsBoundsOrItsBalance() public {
        market.addLiquidity{value: 1 ether}(id, 1 ether, 0, new uint256[](2), NO_DEADLINE);
        vm.warp(closesAt);
        uint256[] memory minShares = new uint256[](2);
        vm.expectPartialRevert(IMarket.DeadlinePassed.selector);
        market.removeLiquidity(id, 1 ether, minShares, 0);
        vm.expectRevert(IMarket.AmountTooSmall.selector);
        market.removeLiquidity(id, 0, minShares, NO_DEADLINE);
        vm.expectRevert(abi.encodeWithSelector(IMarket.NotEnoughLiquidity.selector, 2 ether, 1 ether));
        market.removeLiquidity(id, 2 ether, minShares, NO_DEADLINE);
        minShares[1] = 1 ether + 1;
        vm.expectPartialRevert(IMarket.SlippageExceeded.selector);
        market.removeLiquidity(id, 1 ether, minShares, NO_DEADLINE);
    }

    function test_remove_failsForADayAfterAdding() public {
        (uint256 liquidity, uint256 unlocksAt) = (stack.add(id, ALICE, 50 ether), vm.getBlockTimestamp() + 1 days);
        vm.warp(unlocksAt - 1);
        vm.expectRevert(abi.encodeWithSelector(IMarket.LiquidityLocked.selector, unlocksAt));
        stack.remove(id, ALICE, liquidity);

        vm.warp(unlocksAt);
        vm.expectEmit();
        emit IMarket.LiquidityRemoved(id, ALICE, 50 ether, liquidity);
        stack.remove(id, ALICE, liquidity);
        vm.assertEq(ALICE.balance, FUNDS, "all of it back");
    }

    function test_remove_keepsOnlyTheCreatorsMinimumUntilTheClose() public {
        uint256 unlocksAt = vm.getBlockTimestamp() + 1 days;
        vm.expectRevert(abi.encodeWithSelector(IMarket.LiquidityLocked.selector, unlocksAt));
        stack.remove(id, CREATOR, 1 ether);
        vm.warp(closesAt - 1);
        vm.expectRevert(abi.encodeWithSelector(IMarket.LiquidityLocked.selector, closesAt));
        stack.remove(id, CREATOR, 1000 ether - MIN_LIQUIDITY + 1);
        stack.remove(id, CREATOR, 1000 ether - MIN_LIQUIDITY);
        vm.warp(closesAt);
        vm.assertEq(stack.remove(id, CREATOR, MIN_LIQUIDITY), MIN_LIQUIDITY, "the minimum");
        stack.decide(id, 1);
        vm.assertEq(stack.claim(id, CREATOR), 100 ether, "the whole bond");
    }

    function test_liquidityRoundTrip_returnsCash() public {
        uint16[] memory odds = new uint16[](2);
        (odds[0], odds[1]) = (1000, 9000);
        id = stack.create(stack.terms(2), odds, 1000 ether);
        uint256 liquidity = stack.add(id, ALICE, 1000 ether);
        vm.warp(vm.getBlockTimestamp() + 1 days);

        vm.assertEq(stack.remove(id, ALICE, liquidity), 1000 ether, "proceeds");
        vm.assertEq(ALICE.balance, FUNDS, "wallet");
        vm.assertEq(abi.encodePacked(market.holding(id, ALICE).shares), abi.encode(0, 0), "shares");
    }

    function test_remove_failsOnceFinal() public {
        stack.decide(id, 1);
        market.finalize(id);
        vm.expectRevert(IMarket.AlreadyFinal.selector);
        stack.remove(id, CREATOR, 1);
    }

    function test_add_leavesThePriceAlone() public {
        stack.buy(id, BOB, 1, 400 ether);
        uint256 point = market.history(id, 1)[0];
        stack.add(id, ALICE, 777 ether);
        vm.assertEq(market.history(id, 1)[0], point, "price");
        vm.assertGt(market.holding(id, ALICE).shares[1], 0, "left-over shares of the favourite");
    }

    function test_fees_goToThoseWhoWereThere() public {
        stack.buy(id, BOB, 1, 100 ether);
        stack.add(id, ALICE, market.pool(id).reserve0);
        vm.assertEq(market.holding(id, ALICE).fees, 0, "no old fees for a newcomer");

        stack.buy(id, BOB, 1, 100 ether);
        vm.assertEq((market.holding(id, ALICE).fees + 1e3) / 1e6, 1 ether / 1e6, "half of the second fee");
        vm.assertEq((market.holding(id, CREATOR).fees + 1e3) / 1e6, 3 ether / 1e6, "the rest");
    }

    /// @dev In Gnosis's market maker this sequence makes the second withdrawal revert.
    function test_remove_isNeverBlockedByFeeRounding() public {
        stack.add(id, ALICE, 1 ether);
        stack.buy(id, BOB, 0, 1 ether);
        stack.add(id, ALICE, 1 ether);
        stack.buy(id, BOB, 0, 1 ether);
        vm.warp(vm.getBlockTimestamp() + 1 days);
        for (uint256 i; i < 50; ++i) {
            stack.remove(id, ALICE, 0.001 ether);
        }
        stack.remove(id, ALICE, market.holding(id, ALICE).liquidity);
        vm.assertEq(market.holding(id, ALICE).liquidity, 0, "all removed");
    }

    /// @dev Gnosis once let a donation, or a pool burned down to one unit, skew the fees of others.
    function test_fees_cannotBeSkewedByADonationOrADustShare() public {
        stack.add(id, ALICE, 1);
        vm.deal(address(market), address(market).balance + 500 ether);
        stack.buy(id, BOB, 1, 100 ether);
        vm.assertEq(market.holding(id, ALICE).fees, 0, "a dust share's fees");
        vm.assertEq((market.holding(id, CREATOR).fees + 1e3) / 1e6, 2 ether / 1e6, "the creator's fees");
    }

    function test_history_survivesAnEmptiedPool() public {
        stack.buy(id, BOB, 1, 100 ether);
        uint256 closing = market.history(id, 1)[0];
        vm.warp(closesAt);
        stack.remove(id, CREATOR, 1000 ether);
        vm.assertEq(market.pool(id).reserve0, 0, "reserve");
        vm.assertEq(market.history(id, 1)[0], closing, "closing price");
    }
}
