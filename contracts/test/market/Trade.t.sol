// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {Collateral} from "../../src/libraries/Collateral.sol";
import {Fpmm} from "../../src/market/Fpmm.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, FUNDS, MIN_LIQUIDITY, NO_DEADLINE, ScriptedTestBase} from "../support/Stack.sol";
import {bound, vm} from "../support/Vm.sol";

// forge-lint: disable-start(unsafe-typecast)
contract TradeTest is ScriptedTestBase {
    /// @dev What Gnosis's market maker gives for 100 in an even pool of 1,000 with a 2% fee.
    uint256 private constant FIRST_SHARES = 187253187613843351548;
    uint256 private constant POOL_LIFETIME = Samples.LIFETIME * 9 / 10;

    function test_buy_failsIfMarketOrOutcomeIsUnknown() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.UnknownMarket.selector, 2));
        market.buy{value: 1 ether}(2, 0, 1 ether, 0, NO_DEADLINE);
        vm.expectRevert(abi.encodeWithSelector(IMarket.UnknownOutcome.selector, 2, 2));
        market.buy{value: 1 ether}(id, 2, 1 ether, 0, NO_DEADLINE);
    }

    function test_trades_failFromTheClosingSecond() public {
        vm.warp(market.pool(id).poolOpenUntil - 1);
        stack.buy(id, ALICE, 1, 1 ether);
        vm.warp(market.pool(id).poolOpenUntil);
        vm.expectRevert(IMarket.NoLiquidity.selector);
        stack.buy(id, ALICE, 1, 1 ether);
        vm.warp(closesAt);
        vm.expectRevert(abi.encodeWithSelector(IMarket.TradingClosed.selector, closesAt));
        stack.buy(id, ALICE, 1, 1 ether);
        vm.expectRevert(abi.encodeWithSelector(IMarket.TradingClosed.selector, closesAt));
        stack.sellAll(id, ALICE, 1);
    }

    function test_trades_failAfterTheirDeadline() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.DeadlinePassed.selector, block.timestamp - 1));
        market.buy{value: 1 ether}(id, 0, 1 ether, 0, block.timestamp - 1);
        vm.expectPartialRevert(IMarket.DeadlinePassed.selector);
        market.sell(id, 0, 1, 0, block.timestamp - 1);
    }

    function test_trades_failPastTheirSlippageBound() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.SlippageExceeded.selector, FIRST_SHARES, FIRST_SHARES + 1));
        market.buy{value: 100 ether}(id, 1, 100 ether, FIRST_SHARES + 1, NO_DEADLINE);
        market.buy{value: 100 ether}(id, 1, 100 ether, FIRST_SHARES, NO_DEADLINE);
        vm.expectPartialRevert(IMarket.SlippageExceeded.selector);
        market.sell(id, 1, FIRST_SHARES, 97 ether, NO_DEADLINE);
    }

    function test_trades_failIfTheyWouldGiveNothing() public {
        vm.expectRevert(IMarket.AmountTooSmall.selector);
        market.buy{value: 1}(id, 0, 1, 0, NO_DEADLINE);
        market.buy{value: 1 ether}(id, 0, 1 ether, 0, NO_DEADLINE);
        vm.expectRevert(IMarket.AmountTooSmall.selector);
        market.sell(id, 0, 1, 0, NO_DEADLINE);
    }

    function test_buy_failsIfValueIsNotWhatIsDue() public {
        vm.expectRevert(abi.encodeWithSelector(Collateral.WrongValue.selector, 2 ether, 1 ether));
        market.buy{value: 2 ether}(id, 0, 1 ether, 0, NO_DEADLINE);
    }

    function test_buy_failsOverTheCashCap() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.CashCapExceeded.selector, 1e24));
        market.buy(id, 0, type(uint256).max, 0, NO_DEADLINE);
        stack.buy(id, ALICE, 0, 1e24 - 1000 ether);
        vm.expectPartialRevert(IMarket.CashCapExceeded.selector);
        stack.buy(id, ALICE, 1, 1);
    }

    function test_buy_failsIfItWouldDrainAReserve() public {
        uint256 thin = stack.create(stack.terms(2), Samples.createEvenOdds(2), MIN_LIQUIDITY);
        vm.expectPartialRevert(Fpmm.ReserveTooLow.selector);
        stack.buy(thin, ALICE, 0, 200 * MIN_LIQUIDITY);
    }

    function test_sell_failsWithoutTheShares() public {
        stack.buy(id, ALICE, 1, 100 ether);
        vm.expectRevert(abi.encodeWithSelector(IMarket.NotEnoughShares.selector, FIRST_SHARES + 1, FIRST_SHARES));
        vm.prank(ALICE);
        market.sell(id, 1, FIRST_SHARES + 1, 0, NO_DEADLINE);
    }

    function test_buy_givesWhatGnosisGives() public {
        vm.expectEmit();
        emit IMarket.Bought(id, ALICE, 1, 100 ether, FIRST_SHARES);
        stack.buy(id, ALICE, 1, 100 ether);
        vm.assertEq(market.pool(id).fees, 2 ether, "fee");
        vm.assertEq(market.pool(id).volume, 100 ether, "volume");
        vm.assertEq(FUNDS - ALICE.balance, 100 ether, "paid");

        vm.assertEq(stack.buy(stack.create(4), ALICE, 3, 100 ether), 342572170973091787641, "4 outcomes");
        vm.assertEq(stack.buy(stack.create(8), ALICE, 5, 100 ether), 578263019245621433616, "8 outcomes");
    }

    function test_sell_allIsExactAndNeverGains(uint256 outcomes, uint256 amount) public {
        (outcomes, amount) = (bound(outcomes, 2, 32), bound(amount, 1e6, 500 ether));
        (uint256 wide, uint8 last) = (stack.create(outcomes), uint8(outcomes - 1));
        stack.buy(wide, ALICE, last, amount);

        uint256 proceeds = stack.sellAll(wide, ALICE, last);

        vm.assertEq(market.holding(wide, ALICE).shares[last], 0, "shares left");
        vm.assertLe(proceeds, amount * 98 * 98 / 10_000, "at most the stake less both fees");
        vm.assertGe(proceeds + 1e4, amount * 98 * 98 / 10_000, "short of that only by rounding");
        vm.assertEq(FUNDS - ALICE.balance, amount - proceeds, "wallet");
    }

    function test_sell_holdsProfitAsCreditThatTheNextBuySpends() public {
        stack.buy(id, ALICE, 1, 100 ether);
        stack.buy(id, BOB, 1, 900 ether);

        uint256 credit = stack.sellAll(id, ALICE, 1) - 100 ether;
        vm.assertEq(ALICE.balance, FUNDS, "only the deposit comes out");
        vm.assertEq(market.holding(id, ALICE).net, -int256(credit), "credit");

        stack.buy(id, ALICE, 0, credit + 1 ether);
        vm.assertEq(FUNDS - ALICE.balance, 1 ether, "cash beyond the credit");
        vm.assertEq(market.holding(id, ALICE).net, 1 ether, "deposit");
    }

    function test_history_keepsTheLastPriceOfEachTick() public {
        stack.buy(id, ALICE, 1, 10 ether);
        stack.buy(id, ALICE, 1, 90 ether);
        vm.warp(market.pool(id).poolOpenUntil - 1);
        stack.sellAll(id, ALICE, 1);

        uint256[] memory points = market.history(id, 10);
        vm.assertEq(points.length, 3, "points");
        vm.assertEq(points[0], 5000 << 10, "opening");
        vm.assertEq(points[1], 5466 << 10 | (POOL_LIFETIME / 10 minutes + 1), "after both buys");
        vm.assertEq(points[2] & 1023, 1, "the last tick");
        vm.assertEq(abi.encodePacked(market.history(id, 2)), abi.encode(points[0], points[2]), "both ends");
    }

    function test_history_samplesTheLastPointThatIsADayOld() public {
        uint256 poolClosesAt = market.pool(id).poolOpenUntil;
        for (uint256 time = vm.getBlockTimestamp(); time < poolClosesAt; time += 97 minutes) {
            vm.warp(time);
            stack.buy(id, ALICE, 1, 1 ether);
            uint256[] memory points = market.history(id, NO_DEADLINE);
            uint256 expected = points[0];
            for (uint256 i = 1; i < points.length; ++i) {
                if (poolClosesAt - (points[i] % 1024 - 1) * 10 minutes + 1 days <= time) expected = points[i];
            }
            if (expected != points[0]) vm.assertEq(market.history(id, 3)[1], expected, "day-old point");
        }
    }

    function test_history_staysBounded() public {
        uint256 poolClosesAt = market.pool(id).poolOpenUntil;
        for (uint256 time = vm.getBlockTimestamp(); time < poolClosesAt; time += 9 minutes) {
            vm.warp(time);
            market.buy{value: 1 ether}(id, uint8(time / 9 minutes % 2), 1 ether, 0, NO_DEADLINE);
        }
        vm.assertEq(market.history(id, NO_DEADLINE).length, POOL_LIFETIME / 10 minutes + 2, "one point a tick");
    }
}
// forge-lint: disable-end(unsafe-typecast)
