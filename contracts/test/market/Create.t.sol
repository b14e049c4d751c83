// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IFrameworkRegistry} from "../../src/interfaces/IFrameworkRegistry.sol";
import {IMarket} from "../../src/interfaces/IMarket.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {IRoundClerk} from "../../src/interfaces/IRoundClerk.sol";
import {Collateral} from "../../src/libraries/Collateral.sol";
import {Fpmm} from "../../src/market/Fpmm.sol";
import {Market} from "../../src/market/Market.sol";
import {Holding, Pool} from "../../src/types/Pool.sol";
import {Terms} from "../../src/types/Terms.sol";
import {Samples} from "../support/Samples.sol";
import {BOUNTY, CREATOR, MIN_LIQUIDITY, ScriptedTestBase} from "../support/Stack.sol";
import {bound, vm} from "../support/Vm.sol";

contract CreateTest is ScriptedTestBase {
    function test_constructor_failsIfMinimumCouldLeaveAReserveBelowTheMinimum() public {
        vm.expectRevert(abi.encodeWithSelector(IMarket.LiquidityTooLow.selector, 99_999, 100_000));
        new Market(address(0), resolver, IRoundClerk(address(0)), oracle, 99_999, 0);
    }

    function test_create_failsIfLifetimeIsOutOfRange() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.resolutionTime = uint32(block.timestamp + 1 hours - 1);
        _expectRevert(marketTerms, IRoundClerk.ResolutionTimeOutOfRange.selector);
        marketTerms.resolutionTime = uint32(block.timestamp + 3650 days + 1);
        _expectRevert(marketTerms, IRoundClerk.ResolutionTimeOutOfRange.selector);
    }

    function test_create_failsIfDisputeWindowIsOutOfRange() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.disputeWindow = 2 hours - 1;
        _expectRevert(marketTerms, IRoundClerk.DisputeWindowOutOfRange.selector);
        marketTerms.disputeWindow = 14 days + 1;
        _expectRevert(marketTerms, IRoundClerk.DisputeWindowOutOfRange.selector);
    }

    function test_create_failsIfResearchDelayIsOutOfRange() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.researchDelay = 1 hours - 1;
        _expectRevert(marketTerms, IRoundClerk.ResearchDelayOutOfRange.selector);
        marketTerms.researchDelay = 14 days + 1;
        _expectRevert(marketTerms, IRoundClerk.ResearchDelayOutOfRange.selector);
    }

    function test_create_failsIfPoolCloseIsOutOfRange() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.poolClosesAt = uint32(block.timestamp);
        _expectRevert(marketTerms, IRoundClerk.PoolCloseOutOfRange.selector);
        marketTerms.poolClosesAt = marketTerms.resolutionTime + 1;
        _expectRevert(marketTerms, IRoundClerk.PoolCloseOutOfRange.selector);
    }

    function test_create_failsIfAgentLimitsAreOutOfRange() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.maxTokens = 4095;
        _expectRevert(marketTerms, IRoundClerk.MaxTokensOutOfRange.selector);
        marketTerms.maxTurns = 9;
        _expectRevert(marketTerms, IRoundClerk.MaxTurnsOutOfRange.selector);
    }

    function test_create_failsIfModelCannotRun() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.cliType = 0;
        _expectRevert(marketTerms, IResolver.UnknownModel.selector);
    }

    function test_create_failsIfFrameworkIsUnknown() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.frameworkId = bytes32(uint256(1));
        _expectRevert(marketTerms, IFrameworkRegistry.UnknownFramework.selector);
    }

    function test_create_failsIfFeeIsTooHigh() public {
        Terms memory marketTerms = stack.terms(2);
        marketTerms.feeBps = 501;
        _expectRevert(marketTerms, IMarket.FeeTooHigh.selector);
    }

    function test_create_failsIfOddsAreWrong() public {
        _expectRevert(stack.terms(3), IMarket.OddsDoNotMatchOutcomes.selector);
        Terms memory marketTerms = stack.terms(2);
        vm.expectRevert(abi.encodeWithSelector(Fpmm.OddsTooLow.selector, 99, 100));
        stack.create(marketTerms, _createOdds(99, 9901), 1 ether);
        vm.expectRevert(abi.encodeWithSelector(Fpmm.OddsDoNotSumToOne.selector, 9999));
        stack.create(marketTerms, _createOdds(5000, 4999), 1 ether);
    }

    function test_create_failsIfLiquidityIsOutOfRange() public {
        Terms memory marketTerms = stack.terms(2);
        vm.expectPartialRevert(IMarket.LiquidityTooLow.selector);
        stack.create(marketTerms, _createOdds(5000, 5000), MIN_LIQUIDITY - 1);
        vm.expectPartialRevert(IMarket.CashCapExceeded.selector);
        stack.create(marketTerms, _createOdds(5000, 5000), 1e24 + 1);
    }

    function test_create_failsWithoutBondAndBounty() public {
        Terms memory marketTerms = stack.terms(2);
        vm.expectRevert(abi.encodeWithSelector(Collateral.WrongValue.selector, 10 ether, 11 ether + BOUNTY));
        market.create{value: 10 ether}(marketTerms, _createOdds(5000, 5000), 10 ether);
    }

    function test_create_opensAtTheGivenOdds(uint256 amount) public {
        amount = bound(amount, MIN_LIQUIDITY, 1e24);
        (Terms memory marketTerms, uint256 held) = (stack.terms(2), address(market).balance);

        vm.expectEmit();
        emit IMarket.MarketCreated(2, CREATOR, marketTerms.frameworkId);
        vm.assertEq(stack.create(marketTerms, _createOdds(2000, 8000), amount), 2, "id");

        Pool memory pool = market.pool(2);
        Holding memory holding = market.holding(2, CREATOR);
        vm.assertEq(pool.reserve0, amount, "the long shot's reserve");
        vm.assertEq(pool.reserve1, amount / 4, "the favourite's reserve");
        vm.assertEq(pool.cash, amount, "cash");
        vm.assertEq(holding.shares[1], amount - amount / 4, "left-over shares");
        vm.assertEq(holding.liquidity, amount, "liquidity");
        vm.assertEq(address(market).balance - held, amount + amount / 10 + BOUNTY, "paid");
    }

    function test_termsOf_givesBackWhatWasCreated() public {
        Terms memory marketTerms = stack.terms(32);
        (marketTerms.criteria, marketTerms.topic) = (unicode"Two lines,\nwith “quotes” and <tags>.", "");
        uint256 created = stack.create(marketTerms, Samples.createEvenOdds(32), 1 ether);
        vm.assertEq(abi.encode(market.termsOf(created)), abi.encode(marketTerms), "terms");
    }

    function test_marketsOf_listsEachMarketOnceInPages() public {
        for (uint256 i; i < 9; ++i) {
            stack.buy(stack.create(2), CREATOR, 0, 1 ether);
        }
        (uint256[] memory page, uint256 total) = market.marketsOf(CREATOR, 6, 100);
        vm.assertEq(total, 10, "total");
        vm.assertEq(abi.encodePacked(page), abi.encode(7, 8, 9, 10), "page");
    }

    function _expectRevert(Terms memory marketTerms, bytes4 selector) private {
        vm.expectPartialRevert(selector);
        stack.create(marketTerms, _createOdds(5000, 5000), 1 ether);
    }

    function _createOdds(uint16 no, uint16 yes) private pure returns (uint16[] memory odds) {
        odds = new uint16[](2);
        (odds[0], odds[1]) = (no, yes);
    }
}
