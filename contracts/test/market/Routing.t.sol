// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {LimitOrder, Quote} from "../../src/types/Order.sol";
import {CAROL, OrderTestBase} from "../support/OrderTestBase.sol";
import {ALICE, BOB, CREATOR, FUNDS, NO_DEADLINE} from "../support/Stack.sol";
import {bound, vm} from "../support/Vm.sol";

// forge-lint: disable-start(unsafe-typecast)

/// @notice Market orders across pool and book, No on one of many outcomes, and complete sets.
contract RoutingTest is OrderTestBase {
    function test_buy_takesThePoolUpToALevelAndThenTheLevel() public {
        _bid(ALICE, 0, 45, 1000 ether);
        Quote memory quote = market.quoteBuy(id, 1, false, 300 ether);
        vm.assertEq(stack.buy(id, BOB, 1, 300 ether), quote.shares, "quote");

        uint256[] memory reserves = market.reserves(id);
        vm.assertEq((reserves[0] * 1e9 / (reserves[0] + reserves[1]) + 1) / 10, 55e6, "the pool stops at 55 cents");
        vm.assertGt(_getOrders(ALICE)[0].filledShares, 340 ether, "the book takes the rest");
        vm.assertEq(FUNDS - BOB.balance, 300 ether, "paid");
    }

    function test_trades_neverGetLessBecauseOfTheBook(uint256 seed, uint256 quantity) public {
        id = stack.create(2 + seed % 4);
        (quantity, seed) = (bound(quantity, 1e9, 400 ether), seed >> 8);
        bool isNo = seed & 1 == 1;
        uint256 bought = market.quoteBuy(id, 1, isNo, quantity).shares;
        uint256 proceeds = market.quoteSell(id, 1, isNo, quantity).amount;

        for (uint256 i; i < 8; ++i) {
            seed = uint256(keccak256(abi.encode(seed)));
            LimitOrder memory order = _createOrder(1, false, uint8(1 + seed % 99), bound(seed >> 8, 10, 1e18) * 100);
            (order.isNo, order.isPostOnly) = (i % 2 == 0, true);
            try market.placeOrder{value: order.shares}(id, order, NO_DEADLINE) {} catch {}
        }

        // A remainder of less than a lot's price buys nothing.
        vm.assertGe(market.quoteBuy(id, 1, isNo, quantity).shares + 1000, bought, "buy");
        vm.assertGe(market.quoteSell(id, 1, isNo, quantity).amount + 2, proceeds, "sale");
    }

    receive() external payable {}

    function test_trades_fillPartlyOnceThePoolIsClosed() public {
        _closePool();
        _bid(ALICE, 0, 51, 100 ether);
        vm.assertEq(stack.buy(id, BOB, 1, 500 ether), 100 ether, "shares");
        vm.assertEq(FUNDS - BOB.balance, 50 ether, "49 and the fee");

        _bid(ALICE, 1, 50, 40 ether);
        vm.assertEq(stack.sellAll(id, BOB, 1), 19.6 ether, "proceeds");
        vm.assertEq(_getShares(BOB, 1), 60 ether, "unsold");
    }

    function test_answerKnownBeforeClose_doesNotDrainPool() public {
        vm.warp(closesAt - 1 hours);
        vm.expectRevert(IMarket.NoLiquidity.selector);
        stack.buy(id, BOB, 1, 9000 ether);
        _bid(BOB, 1, 99, 9000 ether);
        vm.assertEq(_getShares(BOB, 1), 0, "a limit order gets nothing from the pool either");

        stack.decide(id, 1);
        vm.assertEq(stack.claim(id, CREATOR), 1100 ether, "the creator's liquidity and bond");
        stack.claim(id, BOB);
        vm.assertEq(BOB.balance, FUNDS, "the informed trader");
    }

    function test_trades_stopAtTheNextAskAfterTwentyDustLevels() public {
        for (uint8 price = 49; price > 24; --price) {
            _bid(ALICE, 0, price, 1000);
        }
        // The pool sells 925 shares up to 71 cents, the price of the first ask that is left.
        (Quote memory fill, uint256 resting) = market.quoteOrder(id, _createOrder(1, false, 99, 5000 ether));
        vm.assertEq(abi.encode(fill.shares / 1 ether, resting), abi.encode(925, 0), "a limit order");
        vm.assertEq(stack.buy(id, BOB, 1, 2000 ether) / 1 ether, 925, "a market order");
        vm.assertEq((FUNDS - BOB.balance) / 1 ether, 576, "paid");
        vm.assertEq(_getAsks(1).length, 5, "levels left");
    }

    function test_place_dropsARemainderThatWouldCrossTheBook() public {
        _closePool();
        for (uint8 price = 49; price > 24; --price) {
            _bid(ALICE, 0, price, 1 ether);
        }
        vm.assertEq(_bid(BOB, 1, 99, 100 ether), 0, "nothing rests");
        vm.assertEq(_getShares(BOB, 1), 20 ether, "filled");
    }

    function test_buyNo_holdsEveryOtherOutcomeAndSellsBack() public {
        id = stack.create(4);
        uint256 expected = market.quoteBuy(id, 2, true, 100 ether).shares;
        vm.expectEmit();
        emit IMarket.BoughtNo(id, ALICE, 2, 100 ether, expected);
        vm.prank(ALICE);
        market.buyNo{value: 100 ether}(id, 2, 100 ether, expected, NO_DEADLINE);
        vm.assertEq(
            abi.encodePacked(market.holding(id, ALICE).shares), abi.encode(expected, expected, 0, expected), "shares"
        );
        vm.assertEq(expected / 1 ether, 128, "a little under 98 / 0.75");

        uint256 proceeds = market.quoteSell(id, 2, true, expected).amount;
        vm.expectEmit();
        emit IMarket.SoldNo(id, ALICE, 2, proceeds, expected);
        vm.prank(ALICE);
        market.sellNo(id, 2, expected, proceeds, NO_DEADLINE);
        vm.assertEq((proceeds + 10) / 100, 96.04 ether / 100, "the stake less both fees");
    }

    function test_bidOnNo_isFilledByABuyOfYes() public {
        id = stack.create(3);
        _closePool();
        LimitOrder memory order = _createOrder(2, false, 80, 100 ether);
        order.isNo = true;
        _place(ALICE, order);
        _bid(BOB, 2, 20, 100 ether);
        stack.decide(id, 0);
        vm.assertEq(stack.claim(id, ALICE), 100 ether, "No pays if another outcome wins");
    }

    function test_splitAndMerge_areFreeUntilTheMarketIsFinal() public {
        stack.judge(id, 1);
        vm.expectEmit();
        emit IMarket.Split(id, ALICE, 10 ether);
        _split(ALICE, 10 ether);
        vm.startPrank(ALICE);
        vm.expectRevert(abi.encodeWithSelector(IMarket.NotEnoughShares.selector, 11 ether, 10 ether));
        market.merge(id, 11 ether);
        vm.expectEmit();
        emit IMarket.Merged(id, ALICE, 10 ether);
        market.merge(id, 10 ether);
        vm.stopPrank();
        vm.assertEq(ALICE.balance, FUNDS, "wallet");

        stack.decide(id, 1);
        market.finalize(id);
        vm.expectRevert(IMarket.AlreadyFinal.selector);
        _split(ALICE, 1);
    }

    function test_startingARound_listsTheMarketForItsStarter() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.NotResolver.selector, address(this)));
        market.listMarket(id, CAROL);
        stack.start(id, CAROL);
        (uint256[] memory marketIds,) = market.marketsOf(CAROL, 0, 10);
        vm.assertEq(abi.encodePacked(marketIds), abi.encode(id), "markets");
    }

    function test_claimTo_paysTheCallersPayoutToAnother() public {
        uint256 shares = stack.buy(id, ALICE, 1, 10 ether);
        stack.decide(id, 1);
        uint256[] memory marketIds = new uint256[](1);
        marketIds[0] = id;
        vm.expectRevert(IMarket.NothingToClaim.selector);
        market.claimTo(CAROL, marketIds);

        vm.startPrank(ALICE);
        vm.expectRevert(abi.encodeWithSelector(IMarket.InvalidRecipient.selector, address(0)));
        market.claimTo(address(0), marketIds);
        market.claimTo(CAROL, marketIds);
        vm.assertEq(CAROL.balance, FUNDS + shares, "recipient");
        vm.assertEq(market.claimable(id, ALICE), 0, "paid once");
    }
}
// forge-lint: disable-end(unsafe-typecast)
