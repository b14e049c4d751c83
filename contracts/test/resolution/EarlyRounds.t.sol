// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {Terms} from "../../src/types/Terms.sol";
import {RoundTestBase} from "../support/RoundTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, BOUNTY, CREATOR, MIN_LIQUIDITY, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

contract EarlyRoundsTest is RoundTestBase {
    uint256 private value;

    function setUp() public override {
        super.setUp();
        Terms memory terms = stack.terms(2);
        terms.earlyResolution = true;
        id = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        _placeBets();
        value = resolver.investigationFee() + MIN_LIQUIDITY;
    }

    function test_startEarlyRound_failsUnlessAllowedAndBonded() external {
        vm.expectRevert(IResolver.EarlyRoundNotAllowed.selector);
        resolver.startEarlyRound{value: value}(id - 1);
        vm.expectPartialRevert(IResolver.WrongFee.selector);
        resolver.startEarlyRound{value: value - MIN_LIQUIDITY}(id);
        vm.warp(closesAt - market.termsOf(id).researchDelay + 1);
        vm.expectRevert(IResolver.EarlyRoundNotAllowed.selector);
        resolver.startEarlyRound{value: value}(id);
    }

    function test_earlyVerdict_haltsTradingAndPaysBeforeTheClose() external {
        _playEarlyRound("YYY");
        vm.expectRevert(IMarket.TradingHalted.selector);
        stack.buy(id, BOB, 1, 1 ether);
        vm.expectRevert(IMarket.TradingHalted.selector);
        stack.sellAll(id, BOB, 0);
        _finalize();
        vm.assertLt(vm.getBlockTimestamp(), closesAt, "before the close");
        vm.assertEq(stack.claim(id, ALICE), aliceShares, "the winner");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY + MIN_LIQUIDITY, "the bounty and the bond");
        vm.assertEq(market.pool(id).rewards, uint256(0), "the providers' rewards");
    }

    function test_failedRequest_paysTheProvidersAndDoublesTheCooldown() external {
        _playEarlyRound("YYy");
        _assertNoVerdict();
        stack.buy(id, BOB, 0, 1 ether);
        _expectRevertAt(IResolver.RoundNotOpen.selector, vm.getBlockTimestamp() + 1 days);
        resolver.startEarlyRound{value: value}(id);
        vm.warp(vm.getBlockTimestamp() + 1 days);
        _playEarlyRound("YYU");
        vm.assertEq(resolver.resolution(id).nextAt, vm.getBlockTimestamp() + 2 days, "cooldown");

        _playRound(BOB, "YYY");
        _finalize();
        vm.assertEq(market.claimable(id, STARTER), 0, "the requester");
        vm.assertEq(market.pool(id).rewards, 2 * MIN_LIQUIDITY, "the providers' rewards");
    }

    function test_lostBond_isSharedByTheLiquidityHeldWhenItWasLost() external {
        uint256 creatorLiquidity = market.pool(id).liquidity;
        _playEarlyRound("YYU");
        stack.add(id, ALICE, 100_000 ether);
        vm.assertEq(market.holding(id, ALICE).rewards, 0, "a later provider");
        _assertRewards(CREATOR, MIN_LIQUIDITY);

        vm.warp(vm.getBlockTimestamp() + 1 days);
        _playEarlyRound("YYU");
        uint256 creatorPart = MIN_LIQUIDITY * creatorLiquidity / market.pool(id).liquidity;
        vm.warp(market.termsOf(id).poolClosesAt);
        stack.remove(id, ALICE, market.holding(id, ALICE).liquidity);
        _assertRewards(ALICE, MIN_LIQUIDITY - creatorPart);

        _playRound(BOB, "YYY");
        _finalize();
        _assertRewards(CREATOR, MIN_LIQUIDITY + creatorPart);
        _assertRewards(ALICE, MIN_LIQUIDITY - creatorPart);
    }

    function test_lostBond_isNotRecoveredByTemporaryLiquidity() external {
        stack.add(id, ALICE, 100_000 ether);
        _playEarlyRound("YYU");
        vm.assertGt(market.holding(id, ALICE).rewards, MIN_LIQUIDITY * 9 / 10, "while she provides liquidity");
        vm.warp(vm.getBlockTimestamp() + 1 days);
        stack.remove(id, ALICE, market.holding(id, ALICE).liquidity);
        _assertRewards(ALICE, 0);
        _assertRewards(CREATOR, MIN_LIQUIDITY);
    }

    function test_pendingBond_isNotSharedAndAdmitsNoLiquidity() external {
        vm.warp(vm.getBlockTimestamp() + 1 days);
        _playEarlyRound("YFF");
        vm.expectRevert(IMarket.EarlyRoundRunning.selector);
        stack.add(id, ALICE, 1 ether);
        stack.remove(id, CREATOR, market.pool(id).liquidity / 2);
        vm.assertEq(market.holding(id, CREATOR).rewards, 0, "while the round runs");

        _playRound(BOB, "YYY");
        _finalize();
        vm.assertEq(market.holding(id, CREATOR).rewards, 0, "once the bond is returned");
        vm.assertEq(stack.claim(id, STARTER), MIN_LIQUIDITY, "the bond");
    }

    function test_stalledEarlyRound_givesWayAndReturnsItsBond() external {
        _playEarlyRound("YFF");
        vm.expectRevert(IResolver.RoundRunning.selector);
        resolver.startEarlyRound{value: value}(id);
        _playRound(BOB, "YYY");
        _finalize();
        vm.assertEq(stack.claim(id, STARTER), MIN_LIQUIDITY, "the bond");
        vm.assertEq(stack.claim(id, BOB), BOUNTY, "the bounty");
    }

    function test_reopen_resumesTradingAndGivesTheBondToTheChallenger() external {
        _playEarlyRound("NNN");
        vm.expectRevert(abi.encodeWithSelector(IResolver.NotCourt.selector, address(this)));
        resolver.reopen(id, ALICE);
        vm.prank(address(court));
        resolver.reopen(id, ALICE);
        _assertNoVerdict();
        stack.buy(id, BOB, 0, 1 ether);

        _playRound("YYY");
        vm.prank(address(court));
        vm.expectRevert(IResolver.NoEarlyVerdict.selector);
        resolver.reopen(id, ALICE);
        _finalize();
        vm.assertEq(stack.claim(id, ALICE), aliceShares + MIN_LIQUIDITY, "winnings and the bond");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY, "the bounty");
        vm.assertGt(stack.claim(id, CREATOR), 0, "the creator");
    }

    /// @dev Each sharing rounds down.
    function _assertRewards(address provider, uint256 expected) private view {
        uint256 rewards = market.holding(id, provider).rewards;
        vm.assertLe(rewards, expected, "rewards");
        vm.assertGe(rewards + 2, expected, "rewards");
    }

    function _playEarlyRound(bytes memory seats) private {
        vm.prank(STARTER);
        resolver.startEarlyRound{value: value}(id);
        stack.answerAll(id, Samples.DOSSIER);
        _endJobs(seats);
    }
}
