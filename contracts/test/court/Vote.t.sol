// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {Vote} from "../../src/court/Vote.sol";
import {DemoVotes} from "../../src/emulator/DemoVotes.sol";
import {ICourt} from "../../src/interfaces/ICourt.sol";
import {IMarket} from "../../src/interfaces/IMarket.sol";
import {TextError} from "../../src/interfaces/IPrompts.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {Poll} from "../../src/types/Poll.sol";
import {UNRESOLVABLE} from "../../src/types/Terms.sol";
import {BOND, WINDOW} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {ALICE, BOB, CREATOR, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

contract BlockClock {
    string public constant CLOCK_MODE = "mode=blocknumber&from=default";
}

/// @notice A case against the verdict Yes has been lost. Of 100 votes, ALICE has 20, BOB 10 and STARTER 1.
contract VoteTest is CourtTestBase {
    bytes32 private constant SECRET = keccak256("secret");

    Vote private vote;

    function setUp() public override {
        _deploy(false, true);
        vote = fixture.vote();
        fixture.votes().mint(ALICE, 20);
        fixture.votes().mint(BOB, 10);
        fixture.votes().mint(STARTER, 1);
        fixture.votes().mint(address(this), 69);
        vm.warp(vm.getBlockTimestamp() + 1);
        marketId = stack.create(2);
        _loseCase();
    }

    function test_twoThirdsWithAQuorum_overrideAndReturnTheBond() external {
        _runVote([ALICE, BOB, address(0)], [0, 1, 0]);
        vm.assertEq(court.owed(ALICE), 4 * BOND, "bond");
        vm.assertEq(_finalizeMarket(marketId), 0, "overridden");
    }

    function test_justUnderTwoThirds_failsAndLosesTheBond() external {
        _runVote([ALICE, BOB, STARTER], [0, 1, UNRESOLVABLE]);
        vm.assertEq(court.burned(), 50 ether, "half of the case's bond and of the vote's");
        vm.assertEq(court.owed(ALICE), uint256(40 ether) * 20 / 31, "the voters share the other half by weight");
        vm.assertEq(court.withdraw(BOB), uint256(40 ether) * 10 / 31, "paid");
        vm.assertEq(court.owed(BOB), 0, "paid once");
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_unanimityWithoutAQuorum_fails() external {
        _runVote([BOB, STARTER, address(0)], [0, 0, 0]);
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_confirmingTheResult_losesTheBond() external {
        _runVote([ALICE, BOB, STARTER], [1, 1, 1]);
        vm.assertEq(court.owed(ALICE), uint256(40 ether) * 20 / 31, "only a voter's share");
    }

    function test_ballotsMayNameAnyResult() external {
        _runVote([ALICE, address(0), address(0)], [UNRESOLVABLE, 0, 0]);
        vm.assertEq(_finalizeMarket(marketId), UNRESOLVABLE, "void");
    }

    function test_unrevealedBallots_doNotCount() external {
        Poll memory poll = _callVote();
        _commit(address(this), 0);
        vm.warp(poll.revealBy + 1);
        court.closeVote(marketId);
        vm.assertEq(market.pool(marketId).rewards, 50 ether, "without ballots, the providers get the voters' half");
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_borrowedVotes_haveNoWeight() external {
        fixture.votes().mint(CREATOR, 25);
        vm.warp(vm.getBlockTimestamp() + 1);
        marketId = stack.create(2);
        DemoVotes votes = fixture.votes();
        vm.prank(CREATOR);
        vm.assertTrue(votes.transfer(BOB, 25), "the loan is repaid");
        _loseCase();
        vm.assertEq(vote.weightOf(marketId, CREATOR), 25, "held at the creation");

        Poll memory poll = _callVote();
        vm.expectRevert(abi.encodeWithSelector(Vote.NoVotingWeight.selector, poll.weightsAt));
        _commit(CREATOR, 0);
        vm.assertEq(vote.weightOf(marketId, BOB), 10, "the least that the lender held");
        vm.warp(poll.revealBy + 1);
        court.closeVote(marketId);
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_moments_doNotDependOnWhenTheVoteIsCalled() external {
        uint256 snapshot = vm.snapshotState();
        Poll memory early = _callVote();
        vm.revertToState(snapshot);
        vm.warp(vm.getBlockTimestamp() + 1 hours);
        vm.assertEq(_callVote().seed, early.seed, "the seed");
        vm.assertEq(early.closedAt, uint256(hearings.caseOf(1).deadline), "the end of the moments");
    }

    /// @dev With four moments, one seed in sixteen would pass.
    function test_searchForASeed_givesNoWeightToTokensHeldHalfOfTheTime() external {
        DemoVotes votes = fixture.votes();
        votes.mint(CREATOR, 25);
        vm.warp(vm.getBlockTimestamp() + 1);
        marketId = stack.create(2);
        for (uint256 i; i < 256; ++i) {
            vm.warp(vm.getBlockTimestamp() + 1 hours);
            vm.prank(i % 2 == 0 ? CREATOR : BOB);
            vm.assertTrue(votes.transfer(i % 2 == 0 ? BOB : CREATOR, 25), "the loan changes hands");
        }
        for (uint256 seed; seed < 200; ++seed) {
            vm.prank(address(court));
            vote.open(marketId, 1, ALICE, "Again.", bytes32(seed), uint32(vm.getBlockTimestamp()));
            vm.assertEq(vote.weightOf(marketId, CREATOR), 0, "the borrower");
        }
        vm.assertEq(vote.weightOf(marketId, ALICE), 20, "an owner");
    }

    function test_attack_votingWeightAcquiredAfterCreation_gainsNothing() external {
        fixture.votes().mint(CREATOR, 1_000_000);
        fixture.votes().mint(STARTER, 1_000_000);
        vm.warp(vm.getBlockTimestamp() + 1);
        Poll memory poll = _callVote();
        vm.expectRevert(abi.encodeWithSelector(Vote.NoVotingWeight.selector, poll.weightsAt));
        _commit(CREATOR, 0);
        _commit(STARTER, 0);
        vm.warp(poll.revealBy);
        vote.reveal(marketId, STARTER, 0, SECRET);
        vm.assertEq(vote.tally(marketId, 0), 1, "only the old weight counts");
        vm.assertEq(poll.quorum, 20, "and only the old supply");
    }

    function test_result_waitsForTheVoteWindowAndTheVote() external {
        uint256 snapshot = vm.snapshotState();
        vm.expectRevert(IResolver.UnderDispute.selector);
        market.finalize(marketId);
        vm.warp(vm.getBlockTimestamp() + WINDOW);
        _expectNoVoteDue();
        _callVote();
        market.finalize(marketId);

        vm.revertToState(snapshot);
        Poll memory poll = _callVote();
        vm.warp(poll.revealBy);
        vm.expectRevert(abi.encodeWithSelector(Vote.VoteStillOpen.selector, poll.revealBy));
        court.closeVote(marketId);
        vm.warp(poll.revealBy + 1);
        vm.expectRevert(IResolver.UnderDispute.selector);
        market.finalize(marketId);
    }

    function test_callVote_comesOnceAndOnlyAfterTheCase() external {
        _runVote([ALICE, address(0), address(0)], [0, 0, 0]);
        _expectNoVoteDue();
        _callVote();
        _expectNoVoteDue();
        court.closeVote(marketId);

        marketId = stack.create(2);
        stack.judge(marketId, 1);
        _expectNoVoteDue();
        _callVote();
        fixture.dispute(marketId, ALICE, 0, fixture.createPleading(1));
        vm.warp(vm.getBlockTimestamp() + WINDOW + 1);
        _expectNoVoteDue();
        _callVote();
    }

    function test_reveal_needsItsTimeItsSecretAndAnOutcome() external {
        Poll memory poll = _callVote();
        _commit(ALICE, 1);
        _commit(ALICE, 0);
        _commit(BOB, 2);
        bytes32 copied = vote.ballot(marketId, ALICE).commitment;
        vm.prank(STARTER);
        vote.commit(marketId, copied);
        vm.expectRevert(abi.encodeWithSelector(Vote.NotRevealTime.selector, poll.commitBy, poll.revealBy));
        vote.reveal(marketId, ALICE, 0, SECRET);

        vm.warp(poll.commitBy + 1);
        vm.expectRevert(abi.encodeWithSelector(Vote.CommitsClosed.selector, poll.commitBy));
        _commit(ALICE, 1);
        vm.expectRevert(abi.encodeWithSelector(Vote.WrongSecret.selector, ALICE));
        vote.reveal(marketId, ALICE, 1, SECRET);
        vm.expectRevert(abi.encodeWithSelector(Vote.WrongSecret.selector, STARTER));
        vote.reveal(marketId, STARTER, 0, SECRET);
        vm.expectRevert(abi.encodeWithSelector(IMarket.UnknownOutcome.selector, 2, 2));
        vote.reveal(marketId, BOB, 2, SECRET);
        vote.reveal(marketId, ALICE, 0, SECRET);
        vm.expectRevert(abi.encodeWithSelector(Vote.AlreadyRevealed.selector, ALICE));
        vote.reveal(marketId, ALICE, 0, SECRET);
    }

    function test_vote_emitsEachPhase() external {
        uint32 commitBy = uint32(vm.getBlockTimestamp() + 3 days);
        vm.expectEmit();
        emit Vote.VoteOpened(marketId, commitBy, commitBy + 2 days);
        vm.expectEmit();
        emit Vote.MessagePosted(marketId, ALICE);
        _callVote();

        vm.expectEmit();
        emit Vote.Committed(marketId, ALICE);
        _commit(ALICE, 0);

        vm.warp(commitBy + 1);
        vm.expectEmit();
        emit Vote.Revealed(marketId, ALICE, 0, 20);
        vote.reveal(marketId, ALICE, 0, SECRET);

        vm.warp(commitBy + 2 days + 1);
        vm.expectEmit();
        emit ICourt.VoteClosed(marketId, true, 0);
        court.closeVote(marketId);
    }

    function test_post_takesAMessageFromAnyone() external {
        _callVote();
        vm.prank(CREATOR);
        vote.post(marketId, "See the second table.");
        vm.assertEq(vote.message(marketId, 1).author, CREATOR, "author");
        vm.expectRevert(abi.encodeWithSelector(Vote.BadMessage.selector, TextError.TooLong));
        vote.post(marketId, LibString.repeat("a", 1001));
        vm.expectRevert(abi.encodeWithSelector(Vote.BadMessage.selector, TextError.ControlCharacter));
        vote.post(marketId, "\x1b[2J");
    }

    function test_vote_isOpenedOnlyByTheCourt_andNeedsATimestampClock() external {
        vm.expectRevert(abi.encodeWithSelector(Vote.NotCourt.selector, address(this)));
        vote.open(marketId, 1, ALICE, "Mine.", 0, 0);
        address token = address(new BlockClock());
        vm.expectRevert(abi.encodeWithSelector(Vote.ClockIsNotTimestamp.selector, token));
        this.deployVote(token);
    }

    function deployVote(address token) external {
        new Vote(address(court), market, token);
    }

    function _loseCase() private {
        stack.judge(marketId, 1);
        uint256 id = fixture.startHearing(marketId, ALICE, 0, address(0));
        fixture.answerSeats(id, "RRR");
        fixture.expireStage(id);
        vm.warp(vm.getBlockTimestamp() + 1);
    }

    /// @dev Runs a whole vote, in which each voter that is not zero names its outcome.
    function _runVote(address[3] memory voters, uint8[3] memory outcomes) private {
        Poll memory poll = _callVote();
        for (uint256 i; i < 3 && voters[i] != address(0); ++i) {
            _commit(voters[i], outcomes[i]);
        }
        vm.warp(poll.commitBy + 1);
        for (uint256 i; i < 3 && voters[i] != address(0); ++i) {
            vote.reveal(marketId, voters[i], outcomes[i], SECRET);
        }
        vm.warp(poll.revealBy + 1);
        court.closeVote(marketId);
    }

    function _callVote() private returns (Poll memory) {
        vm.prank(ALICE);
        court.callVote{value: 4 * BOND}(marketId, "The panel misread the table.");
        return vote.poll(marketId);
    }

    function _commit(address voter, uint8 outcome) private {
        vm.prank(voter);
        vote.commit(marketId, keccak256(abi.encode(marketId, voter, outcome, SECRET)));
    }

    function _expectNoVoteDue() private {
        vm.expectRevert(abi.encodeWithSelector(ICourt.NoVoteDue.selector, marketId));
    }
}
