// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ICreditOffers} from "../../src/interfaces/ICreditOffers.sol";
import {IMarket} from "../../src/interfaces/IMarket.sol";
import {CreditOffer} from "../../src/types/Order.sol";
import {CAROL, OrderTestBase} from "../support/OrderTestBase.sol";
import {ALICE, BOB, FUNDS, NO_DEADLINE} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice Sales of credit. `ALICE` has 40 of credit, and offers 30 of it at 90%.
contract CreditTest is OrderTestBase {
    function setUp() public override {
        super.setUp();
        _closePool();
        _earnCredit(ALICE);
        vm.expectEmit();
        emit ICreditOffers.CreditOffered(id, ALICE, 30 ether, 9000);
        _offer(ALICE, 30 ether, 9000);
    }

    function test_offer_failsWithoutTheCreditOrAValidPrice() public {
        vm.expectRevert(abi.encodeWithSelector(ICreditOffers.NotEnoughCredit.selector, 41 ether, 40 ether));
        _offer(ALICE, 41 ether, 9000);
        vm.expectRevert(abi.encodeWithSelector(ICreditOffers.InvalidCreditOffer.selector, 1 ether, 10_001));
        _offer(ALICE, 1 ether, 10_001);
        vm.expectRevert(abi.encodeWithSelector(ICreditOffers.InvalidCreditOffer.selector, 999, 9000));
        _offer(ALICE, 999, 9000);
    }

    function test_buy_failsAboveTheOfferOrTheBuyersPriceOrAfterTheClose() public {
        vm.expectRevert(abi.encodeWithSelector(ICreditOffers.NotEnoughCredit.selector, 31 ether, 30 ether));
        _buyCredit(CAROL, 31 ether);
        _offer(ALICE, 30 ether, 9001);
        vm.expectRevert(abi.encodeWithSelector(ICreditOffers.CreditPriceExceeded.selector, 9001, 9000));
        _buyCredit(CAROL, 1 ether);
        vm.warp(closesAt);
        vm.expectPartialRevert(IMarket.TradingClosed.selector);
        _buyCredit(CAROL, 1 ether);
    }

    function test_buy_paysTheSellerNowAndTheBuyerWithTheResult() public {
        uint256 cash = market.pool(id).cash;
        vm.expectEmit();
        emit ICreditOffers.CreditSold(id, ALICE, CAROL, 20 ether, 18 ether);
        _buyCredit(CAROL, 20 ether);
        vm.assertEq(ALICE.balance, FUNDS + 18 ether, "seller");
        vm.assertEq(market.pool(id).cash, cash, "the market's cash");

        stack.decide(id, 0);
        vm.assertEq(stack.claim(id, ALICE), 20 ether, "credit, and the unsold part of the offer");
        stack.claim(id, CAROL);
        vm.assertEq(CAROL.balance, FUNDS + 2 ether, "buyer");
    }

    function test_void_refundsDepositsAndLeavesTheLossWithTheBuyer() public {
        _split(CAROL, 50 ether);
        _buyCredit(CAROL, 30 ether);
        stack.decide(id, 2);
        vm.assertEq(stack.claim(id, CAROL), 50 ether, "bought credit does not reduce a deposit");
        vm.assertEq(market.claimable(id, ALICE), 0, "seller");
        stack.claim(id, BOB);
        vm.assertEq(ALICE.balance + BOB.balance + CAROL.balance, 3 * FUNDS, "three wallets of one owner gain nothing");
    }

    function test_cancel_returnsTheCreditAndKeepsOtherOffers() public {
        _earnCredit(CAROL);
        _offer(CAROL, 5 ether, 8000);
        vm.prank(ALICE);
        market.cancelCreditOffer(id);
        vm.assertEq(market.holding(id, ALICE).net, -40 ether, "credit");

        (CreditOffer[] memory offers, uint256 total) = market.getCreditOffers(id, 0, 10);
        vm.assertEq(abi.encode(offers[0], total), abi.encode(CAROL, 5 ether, 8000, 1), "offers");
        vm.assertEq(market.holding(id, CAROL).offeredCredit, 5 ether, "the moved offer");
    }

    /// @dev Buys 100 shares from `BOB` at 30 cents, and sells them back at 70.
    function _earnCredit(address trader) private {
        _bid(trader, 1, 30, 100 ether);
        _bid(BOB, 0, 70, 100 ether);
        _collect(trader);
        _ask(trader, 1, 70, 100 ether);
        _bid(BOB, 1, 70, 100 ether);
        _collect(trader);
    }

    function _offer(address seller, uint256 amount, uint16 priceBps) private {
        vm.prank(seller);
        market.offerCredit(id, amount, priceBps);
    }

    function _buyCredit(address buyer, uint256 amount) private {
        vm.prank(buyer);
        market.buyCredit{value: amount}(id, ALICE, amount, 9000, NO_DEADLINE);
    }
}
