// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {IOrders} from "../../src/interfaces/IOrders.sol";
import {MarketOrders} from "../../src/market/MarketOrders.sol";
import {Depth, LimitOrder, OrderView, Quote} from "../../src/types/Order.sol";
import {CAROL, OrderTestBase} from "../support/OrderTestBase.sol";
import {ALICE, BOB, CREATOR, FUNDS, NO_DEADLINE} from "../support/Stack.sol";
import {bound, vm} from "../support/Vm.sol";

// forge-lint: disable-start(unsafe-typecast)

/// @notice Placing, filling, collecting and cancelling limit orders.
contract OrdersTest is OrderTestBase {
    function test_place_failsWithAnInvalidPriceOrSize() public {
        vm.expectRevert(abi.encodeWithSelector(IOrders.InvalidPrice.selector, 0));
        _bid(ALICE, 1, 0, 1 ether);
        vm.expectRevert(abi.encodeWithSelector(IOrders.InvalidPrice.selector, 100));
        _bid(ALICE, 1, 100, 1 ether);
        uint256[3] memory sizes = [uint256(900), 1001, 1e24 + 100];
        for (uint256 i; i < sizes.length; ++i) {
            vm.expectRevert(abi.encodeWithSelector(IOrders.InvalidOrderSize.selector, sizes[i], 1000, 1e24));
            _bid(ALICE, 1, 40, sizes[i]);
        }
        vm.expectRevert(abi.encodeWithSelector(IMarket.NotEnoughShares.selector, 1 ether, 0));
        _ask(ALICE, 1, 60, 1 ether);
    }

    function test_place_acceptsOnlyTheNextTwoHoursDaysAndWeeks() public {
        // A Friday, 08:00 UTC.
        uint256 time = vm.getBlockTimestamp();
        uint256 acceptedCount;
        LimitOrder memory order = _createOrder(1, false, 40, 1 ether);
        for (uint256 delay; delay <= 21 days; delay += 30 minutes) {
            order.expiresAt = uint32(time + delay);
            try market.quoteOrder(id, order) {
                uint256 hour = delay / 1 hours;
                vm.assertTrue(hour <= 2 || hour == 16 || hour == 40 || hour == 64 || hour == 232, "an allowed expiry");
                ++acceptedCount;
            } catch (bytes memory reason) {
                vm.assertEq(reason, abi.encodeWithSelector(IOrders.InvalidExpiry.selector, time + delay), "reason");
            }
        }
        vm.assertEq(acceptedCount, 6, "expiries");
    }

    function test_place_failsWithTooManyOrders() public {
        for (uint256 i; i < 32; ++i) {
            _bid(ALICE, 1, 40, 1 ether);
        }
        vm.expectRevert(abi.encodeWithSelector(IOrders.TooManyOrders.selector, 32));
        _bid(ALICE, 1, 40, 1 ether);
        vm.assertEq(_bid(BOB, 1, 40, 1 ether), 1, "another maker joins the level");
    }

    function test_place_postOnlyFailsIfItCrossesPoolOrBook() public {
        LimitOrder memory order = _createOrder(1, false, 51, 1 ether);
        order.isPostOnly = true;
        vm.expectRevert(IOrders.OrderWouldCross.selector);
        _place(ALICE, order);
        _closePool();
        _bid(BOB, 0, 49, 1 ether);
        vm.expectRevert(IOrders.OrderWouldCross.selector);
        _place(ALICE, order);
    }

    function test_place_showsABidOnNoAsAnAskOnYes() public {
        vm.expectEmit();
        emit IOrders.OrderPlaced(id, ALICE, 1, 0, false, false, 38, 100 ether, 0);
        _bid(ALICE, 0, 38, 100 ether);

        vm.assertEq(abi.encode(_getAsks(1)[0]), abi.encode(62, 100 ether), "ask on Yes");
        (Depth[] memory bids,) = market.getBook(id, 0);
        vm.assertEq(abi.encode(bids[0]), abi.encode(38, 100 ether), "bid on No");
        vm.assertEq(FUNDS - ALICE.balance, 38 ether, "escrow");
        vm.assertEq(market.holding(id, ALICE).net, 38 ether, "deposit");
    }

    function test_place_fillsFromPoolAndBookUpToItsLimitAndRestsTheRemainder() public {
        _bid(BOB, 0, 45, 100 ether);
        LimitOrder memory order = _createOrder(1, false, 60, 1000 ether);
        (Quote memory fill, uint256 resting) = market.quoteOrder(id, order);
        _place(ALICE, order);

        uint256[] memory reserves = market.reserves(id);
        vm.assertEq(reserves[0] * 1e9 / (reserves[0] + reserves[1]), 6e8 - 1, "the pool stops at the limit");
        vm.assertEq(_getOrders(BOB)[0].filledShares, 100 ether, "the cheaper ask");
        vm.assertEq(_getShares(ALICE, 1), fill.shares, "filled at once");
        vm.assertEq(_getOrders(ALICE)[0].openShares, resting, "resting");
        vm.assertEq(fill.shares + resting, 1000 ether, "size");
        vm.assertEq(FUNDS - ALICE.balance, fill.amount + resting * 60 / 100, "paid");
    }

    function test_cancel_returnsTheEscrowAndRetiresTheId() public {
        uint32 orderId = _bid(ALICE, 1, 40, 100 ether);
        vm.expectRevert(abi.encodeWithSelector(IOrders.UnknownOrder.selector, orderId));
        _cancel(BOB, orderId, false);
        vm.expectEmit();
        emit IOrders.OrderClosed(id, ALICE, orderId, 100 ether);
        _cancel(ALICE, orderId, false);
        vm.assertEq(ALICE.balance, FUNDS, "wallet");
        vm.assertEq(_getAsks(0).length, 0, "book");

        vm.assertEq(_bid(ALICE, 1, 40, 100 ether), orderId + 32, "the same slot, under a new id");
        vm.expectRevert(abi.encodeWithSelector(IOrders.UnknownOrder.selector, orderId));
        _cancel(ALICE, orderId, false);
        vm.expectRevert(abi.encodeWithSelector(IOrders.UnknownOrder.selector, 0));
        _cancel(ALICE, 0, false);
    }

    function test_cancel_canKeepTheFundsForTheNextOrder() public {
        _cancel(ALICE, _bid(ALICE, 1, 40, 100 ether), true);
        _bid(ALICE, 1, 30, 100 ether);
        vm.assertEq(FUNDS - ALICE.balance, 40 ether, "paid once");
        _collect(ALICE);
        vm.assertEq(FUNDS - ALICE.balance, 30 ether, "the balance is withdrawn");
    }

    function test_fills_areSharedProRataAmongThoseWhoWereThere() public {
        _closePool();
        _bid(ALICE, 0, 40, 300 ether);
        _bid(BOB, 0, 40, 100 ether);
        _bid(CREATOR, 1, 60, 200 ether);
        _bid(CAROL, 0, 40, 200 ether);
        _bid(CREATOR, 1, 60, 100 ether);

        vm.assertEq(_getOrders(ALICE)[0].filledShares, 187.5 ether, "half, and then a quarter of the rest");
        vm.assertEq(_getOrders(BOB)[0].filledShares, 62.5 ether, "likewise");
        vm.assertEq(_getOrders(CAROL)[0].filledShares, 50 ether, "only the second fill");
    }

    function test_collect_paysFillsWithNoFeeAndKeepsTheRestOpen() public {
        _closePool();
        _split(ALICE, 100 ether);
        uint32 orderId = _ask(ALICE, 1, 70, 100 ether);
        _bid(BOB, 1, 70, 30 ether);

        vm.expectEmit();
        emit IOrders.OrderFilled(id, ALICE, orderId, 1, false, true, 21 ether, 30 ether);
        _collect(ALICE);
        vm.assertEq(FUNDS - ALICE.balance, 79 ether, "wallet");
        OrderView memory expected = OrderView(orderId, 1, false, true, 70, 0, 70 ether, 0);
        vm.assertEq(abi.encode(_getOrders(ALICE)[0]), abi.encode(expected), "order");

        _bid(BOB, 1, 70, 70 ether);
        _collect(ALICE);
        vm.assertEq(FUNDS - ALICE.balance, 30 ether, "wallet");
        vm.assertEq(_getOrders(ALICE).length, 0, "a filled order is closed");
    }

    function test_expiredOrder_keepsItsFillsAndTakesNoMore() public {
        _closePool();
        LimitOrder memory order = _createOrder(0, false, 40, 100 ether);
        order.expiresAt = uint32((vm.getBlockTimestamp() / 1 hours + 1) * 1 hours);
        _place(ALICE, order);
        vm.warp(order.expiresAt - 1);
        _bid(BOB, 1, 60, 25 ether);
        vm.warp(order.expiresAt);
        vm.expectRevert(IMarket.NoLiquidity.selector);
        stack.buy(id, BOB, 1, 1 ether);

        // The next order takes over the expired one's lane.
        order.expiresAt += 2 hours;
        _place(CAROL, order);
        _collect(ALICE);
        vm.assertEq(_getShares(ALICE, 0), 25 ether, "fills");
        vm.assertEq(FUNDS - ALICE.balance, 10 ether, "the rest of the escrow is back");
        vm.assertEq(abi.encode(_getAsks(1)[0]), abi.encode(60, 100 ether), "the later order");
    }

    function test_level_survivesBeingNearlyEmptiedAgainAndAgain() public {
        _closePool();
        uint32 first = _bid(CAROL, 0, 40, 100 ether);
        for (uint256 i; i < 40; ++i) {
            uint32 orderId = _bid(ALICE, 0, 40, 100 ether);
            _bid(BOB, 1, 60, _getAsks(1)[0].shares - 100);
            if (i % 2 == 0) _cancel(ALICE, orderId, false);
        }
        _cancel(CAROL, first, false);
        _collect(ALICE);
        uint256 sold = _getShares(ALICE, 0) + _getShares(CAROL, 0);
        vm.assertEq(sold, _getShares(BOB, 1), "makers get what takers paid for");
    }

    function test_claim_closesOrdersAndPaysTheirEscrowAndFills(uint256 seed) public {
        _closePool();
        _bid(ALICE, 0, 40, 100 ether);
        _bid(CAROL, 0, 40, bound(seed, 10, 1e18) * 100);
        _bid(ALICE, 0, 40, 7 ether);
        uint256 taken = bound(seed >> 128, 10, 1e18) * 100;
        _bid(BOB, 1, 60, taken);
        uint256 escrow = 2 * FUNDS - ALICE.balance - CAROL.balance;
        stack.decide(id, 0);
        market.finalize(id);

        uint256 expected = market.claimable(id, ALICE);
        vm.assertEq(stack.claim(id, ALICE), expected, "claimable");
        vm.assertEq(expected + stack.claim(id, CAROL), escrow + taken * 60 / 100, "escrow, and the taker's stake");
        vm.expectRevert(IMarket.AlreadyFinal.selector);
        _collect(ALICE);
    }

    function test_void_refundsOpenOrdersAndTradesBetweenOwnWalletsExactly(uint256 seed) public {
        _closePool();
        uint8 price = uint8(bound(seed, 2, 98));
        // Two wallets move value from one to the other, and take out all that they can.
        _split(ALICE, 1000 ether);
        _ask(ALICE, 1, price, 1000 ether);
        _bid(BOB, 1, price, 1000 ether);
        _bid(ALICE, 1, 1, 1000 ether);
        _ask(BOB, 1, 1, 900 ether);
        _collect(ALICE);
        vm.prank(ALICE);
        market.merge(id, 900 ether);
        _cancel(BOB, _bid(BOB, 0, 5, 10 ether), true);
        vm.assertLe(ALICE.balance, FUNDS, "no early profit");

        stack.decide(id, 2);
        if (seed & 1 << 200 != 0) _cancel(ALICE, _getOrders(ALICE)[0].id, false);
        if (ALICE.balance != FUNDS) stack.claim(id, ALICE);
        stack.claim(id, BOB);
        vm.assertEq(ALICE.balance, FUNDS, "first wallet");
        vm.assertEq(BOB.balance, FUNDS, "second wallet");
    }

    function test_orders_canBeCancelledButNotFilledWhileHalted() public {
        uint32 orderId = _bid(ALICE, 0, 40, 100 ether);
        vm.prank(address(resolver));
        market.setHalted(id, true);
        vm.expectRevert(IMarket.TradingHalted.selector);
        _bid(BOB, 1, 60, 1 ether);
        _cancel(ALICE, orderId, false);
        vm.assertEq(ALICE.balance, FUNDS, "wallet");
    }

    function test_risklessDeposits_leaveRoomForTrades() public {
        _split(ALICE, 5e23 - 1000 ether);
        vm.expectRevert(abi.encodeWithSelector(IMarket.CashCapExceeded.selector, 5e23));
        _split(ALICE, 1);
        vm.expectRevert(abi.encodeWithSelector(IMarket.CashCapExceeded.selector, 5e23));
        _bid(ALICE, 1, 1, 1 ether);
        vm.assertGt(stack.buy(id, BOB, 1, 100 ether), 0, "a buy");
    }

    function test_module_hasNoMarketsOfItsOwn() public {
        MarketOrders module = MarketOrders(market.MARKET_ORDERS());
        vm.expectRevert(abi.encodeWithSelector(IMarket.UnknownMarket.selector, id));
        module.placeOrder{value: 1 ether}(id, _createOrder(1, false, 40, 1 ether), NO_DEADLINE);
    }

    function test_sequencingRights_putCancellationsBeforeTrades() public view {
        bytes4[][] memory levels = market.sequencingRights();
        vm.assertEq(levels[0][0], IOrders.cancelOrders.selector, "first");
        vm.assertEq(levels[1][0], IMarket.buy.selector, "second");
        vm.assertEq(levels[1][6], IMarket.withPermit.selector, "a wrapped trade");
    }
}
// forge-lint: disable-end(unsafe-typecast)
