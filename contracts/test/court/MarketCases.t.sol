// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {IMarket} from "../../src/interfaces/IMarket.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {Challenge, CloseReason, INVALID_MARKET, Pleading, Role, Ruling, Stage} from "../../src/types/Case.sol";
import {TOO_EARLY, Terms, UNRESOLVABLE} from "../../src/types/Terms.sol";
import {BOND, BOND_FLOOR, WHALE, WINDOW} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, CREATOR, FUNDS, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice Each row of a market case's payout table. ALICE asks for No against the verdict Yes, for a bond of 20.
contract MarketCasesTest is CourtTestBase {
    using LibString for string;

    address private constant NO_RESPONDENT = address(0);

    function test_defenderWhoLoses_forfeitsHalfToTheChallenger() external {
        uint256 id = _runFirstPanel(BOB, "CCC");
        vm.expectRevert(IResolver.UnderDispute.selector);
        market.finalize(marketId);
        fixture.answerSeats(id, "CCCCR");
        _expect(id, CloseReason.Decided, Ruling.Claimant, [uint16(30), 0, 0, 10]);
        vm.assertEq(_finalizeMarket(marketId), 0, "changed");
    }

    function test_threeOfFive_changeNothing() external {
        uint256 id = _runFirstPanel(NO_RESPONDENT, "CCC");
        fixture.answerSeats(id, "CCCRR");
        _expect(id, CloseReason.Decided, Ruling.Inconclusive, [uint16(10), 0, 5, 5]);
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_upheldVerdict_paysHalfTheBondToProviders() external {
        uint256 id = _runFirstPanel(NO_RESPONDENT, "RRR");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 0, 10, 10]);
    }

    function test_upheldVerdict_paysHalfTheBondToTheDefender() external {
        uint256 id = _runFirstPanel(BOB, "RRR");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 30, 0, 10]);
    }

    function test_successfulAppeal_returnsEveryBond() external {
        _expect(_runAppeal("CCCCR"), CloseReason.Decided, Ruling.Claimant, [uint16(60), 0, 0, 0]);
    }

    function test_appealWithoutAMajority_keepsTheFirstRuling() external {
        _expect(_runAppeal("CCCRR"), CloseReason.Decided, Ruling.Respondent, [uint16(0), 0, 30, 30]);
    }

    function test_weakAppeal_cannotShutOutAnotherAppellantOrADefender() external {
        uint256 id = _runFirstPanel(NO_RESPONDENT, "CRR");
        vm.warp(hearings.caseOf(id).deadline);
        fixture.join(id, WHALE, UNRESOLVABLE, fixture.createPleading("A sham appeal.", 0, ""));
        vm.warp(vm.getBlockTimestamp() + WINDOW);
        fixture.join(id, ALICE, 0, fixture.createPleading("The real grounds.", 0, ""));
        fixture.join(id, BOB, 1, fixture.createPleading("The reply.", 0, ""));
        fixture.closeEvidence(id);
        vm.assertTrue(
            _getSeatPrompt(id, 0).contains("The real grounds.") && _getSeatPrompt(id, 0).contains("The reply."), "read"
        );
        fixture.answerSeats(id, "CCCCC");
        vm.assertEq(court.owed(ALICE), 50 ether, "two bonds, and half of the defender's");
        vm.assertEq(court.owed(WHALE), 40 ether, "another challenger is only repaid");
    }

    function test_earlyFiling_doesNotShortenTheDisputeWindow() external {
        Terms memory terms = stack.terms(2);
        terms.disputeWindow = 5 days;
        marketId = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        stack.judge(marketId, 1);
        uint256 id = fixture.dispute(marketId, WHALE, 0, fixture.createPleading(0));
        vm.assertEq(hearings.caseOf(id).deadline, vm.getBlockTimestamp() + 5 days, "the evidence period");
    }

    function test_outageBeforeAnyRuling_returnsTheBonds() external {
        uint256 id = _runFirstPanel(BOB, "CC");
        fixture.runOutage(id, "F");
        _expect(id, CloseReason.Outage, Ruling.None, [uint16(20), 20, 0, 0]);
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_outageAfterTheHearingRejectedTheVerdict_refundsEveryone() external {
        uint256 id = _runFirstPanel(BOB, "CCC");
        fixture.runOutage(id, "FFFFF");
        _expect(id, CloseReason.Outage, Ruling.None, [uint16(20), 20, 0, 0]);
        vm.assertEq(_finalizeMarket(marketId), UNRESOLVABLE, "neither result was confirmed");
        vm.assertGe(market.claimable(marketId, CREATOR), 1100 ether, "the creator keeps the bond");
    }

    function test_abandonedReview_costsHalfTheBondAndChangesNothing() external {
        uint256 id = _runFirstPanel(NO_RESPONDENT, "CCC");
        fixture.answerSeats(id, "RRRFF");
        fixture.expireStage(id);
        _expect(id, CloseReason.Abandoned, Ruling.None, [uint16(10), 0, 5, 5]);
        vm.assertEq(_finalizeMarket(marketId), 1, "stands");
    }

    function test_exhibitThatAlwaysFails_delaysThePanelByThreeDaysAtMost() external {
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(1));
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        fixture.closeEvidence(id);
        vm.assertEq(hearings.caseOf(id).deadline, vm.getBlockTimestamp() + 3 days, "deadline");
        fixture.expireStage(id);
        vm.assertTrue(_getSeatPrompt(id, 0).contains("This page could not be read."), "reported");
    }

    function test_agentOutageOfWeeks_startsNoHearingWithoutTheExhibits() external {
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(1));
        fixture.expireStage(id);
        vm.warp(vm.getBlockTimestamp() + 21 days);
        hearings.advance(id);
        fixture.expectStage(id, Stage.Answered);
        fixture.retry(id);
        fixture.runJobs(id);
        vm.assertTrue(_getSeatPrompt(id, 0).contains("Yamal created 88 chances."), "the exhibit is read afterwards");
    }

    function test_agentOutageInAnAppeal_dropsNoExhibit() external {
        uint256 id = _appealDuringOutage();
        vm.warp(vm.getBlockTimestamp() + 21 days);
        hearings.advance(id);
        fixture.expectStage(id, Stage.Appealed);
        fixture.retry(id);
        fixture.runJobs(id);
        vm.assertTrue(_getSeatPrompt(id, 0).contains("Pedri missed ten matches."), "the exhibit is read afterwards");
    }

    function test_agentOutageOfAMonth_closesTheCaseAndReturnsEveryBond() external {
        uint256 id = _appealDuringOutage();
        vm.warp(hearings.caseOf(id).deadline - 1 days);
        hearings.advance(id);
        fixture.retry(id);
        fixture.expireStage(id);
        _expect(id, CloseReason.Outage, Ruling.Respondent, [uint16(60), 0, 0, 0]);
    }

    function test_pageThatAlwaysFails_cannotEndAnAppeal() external {
        uint256 id = _appealDuringOutage();
        fixture.runJobs(id);
        vm.assertEq(hearings.caseOf(id).deadline, vm.getBlockTimestamp() + 3 days, "the research has answered");
        fixture.expireStage(id);
        fixture.answerSeats(id, "RRRRR");
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 0, 30, 30]);
    }

    function test_sourcesTakenOffline_cannotStopAnInvalidMarketClaim() external {
        uint256 id = fixture.dispute(marketId, ALICE, INVALID_MARKET, fixture.createPleading(1));
        fixture.runJobs(id);
        fixture.answer(id, CREATOR, fixture.createPleading(1));
        fixture.expireStage(id);
        fixture.expireStage(id);
        fixture.expectStage(id, Stage.Hearing);
    }

    function test_challengedEntry_isStruckOnlyIfItsPageLacksIt() external {
        marketId = stack.create(2);
        string[] memory texts = new string[](3);
        (texts[0], texts[1], texts[2]) = ("Pedri created 71 chances.", "An invented record.", "This site is offline.");
        (bytes memory dossier, bytes memory reply) = fixture.createVerdictTexts(texts, 1);
        fixture.judge(marketId, dossier, reply);
        Pleading memory pleading = fixture.createPleading(0);
        pleading.challengedEntries = new uint8[](3);
        (pleading.challengedEntries[1], pleading.challengedEntries[2]) = (1, 2);
        uint256 id = fixture.dispute(marketId, ALICE, 0, pleading);
        fixture.runJobs(id);
        fixture.join(id, ALICE, 0, pleading);
        vm.assertEq(hearings.tasksOf(id).length, 1, "only the unreadable page is read again");
        fixture.closeEvidence(id);

        string memory prompt = _getSeatPrompt(id, 0);
        vm.assertTrue(prompt.contains("Struck: this entry") && !prompt.contains("An invented record."), "struck");
        vm.assertTrue(prompt.contains("now unreadable, stats.example | This site is offline."), "kept, with a notice");
        vm.assertTrue(prompt.contains("x1.1 | evidence | page of e1, stats.example | Pedri created 71"), "its context");
        fixture.setQuote("An invented record.");
        fixture.answerSeats(id, "R");
        vm.assertTrue(_getSeatPrompt(id, 0).contains("quote must copy"), "a struck entry cannot be quoted");
    }

    function test_courtResearch_addsOnlyPassagesThatAreOnAllowedPages() external {
        fixture.setResearchReply(
            '{"entries":[{"text":"A foreign claim.","source":"https://other.example/p"},'
            '{"text":"An invented claim.","source":"https://stats.example/p"},'
            '{"text":"Yamal created 88 chances.","source":"https://stats.example/p"}]}'
        );
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(0));
        fixture.closeEvidence(id);
        string memory prompt = _getSeatPrompt(id, 0);
        vm.assertTrue(prompt.contains("x2.2 | evidence | court, stats.example | Yamal created 88"), "found");
        vm.assertFalse(prompt.contains("claim."), "the others");
    }

    function test_tooEarly_reopensTrading_andTheNextVerdictCanBeDisputed() external {
        _createEarlyVerdict(STARTER);
        IResolver resolver = stack.resolver();
        uint256 id = fixture.startHearing(marketId, ALICE, TOO_EARLY, NO_RESPONDENT);
        vm.assertTrue(_getSeatPrompt(id, 0).contains("2: Too early"), "offered");
        fixture.answerSeats(id, "222");
        fixture.answerSeats(id, "22001");
        vm.assertEq(resolver.resolution(marketId).verdictAt, uint256(0), "a split panel does not void an early verdict");
        stack.buy(marketId, BOB, 0, 1000 ether);
        stack.judge(marketId, 1);
        vm.assertEq(court.bondFor(marketId), 2 * BOND, "a new bond");
        id = fixture.startHearing(marketId, BOB, 0, NO_RESPONDENT);
        fixture.answerSeats(id, "CCC");
        fixture.answerSeats(id, "CCCCC");
        vm.assertEq(_finalizeMarket(marketId), 0, "the second case");
        vm.assertEq(market.claimable(marketId, ALICE), BOND_FLOOR, "the early bond goes to its challenger");
    }

    function test_tokenCollateral_movesTheSameAmounts_andClaimAllPaysBoth() external {
        _deploy(true, false);
        marketId = stack.create(2);
        stack.judge(marketId, 1);
        _expect(_runAppeal("CCCCC"), CloseReason.Decided, Ruling.Claimant, [uint16(60), 0, 0, 0]);
        uint256[] memory marketIds = new uint256[](1);
        marketIds[0] = marketId;
        court.claimAll(ALICE, marketIds);
        // A round's fee of 0.82 earns 0.25 tokens. The case and its appeal cost 2.05 and 0.34.
        uint256 reward = uint256(2.39 ether) * 25 / 82 + 0.25 ether;
        vm.assertLe(FUNDS + reward - fixture.token().balanceOf(ALICE), 2, "the bonds, the fees and a round's pay");
    }

    function test_bond_hasAFloor_andIsARoundAmount() external {
        vm.assertEq(
            court.bondFor(stack.create(stack.terms(2), Samples.createEvenOdds(2), BOND_FLOOR)), BOND_FLOOR, "floor"
        );
        vm.assertEq(
            court.bondFor(stack.create(stack.terms(2), Samples.createEvenOdds(2), 1948 ether)), 38 ether, "step"
        );
    }

    function test_bond_isFixedByTheCase_andAFallingOneDoesNotRevert() external {
        Pleading memory pleading = fixture.createPleading(1);
        uint256 value = fixture.getCallValue(true, Role.Claimant, pleading, BOND);
        stack.remove(marketId, CREATOR, 500 ether);
        vm.prank(ALICE);
        court.disputeAttestation{value: value}(marketId, Challenge({outcome: 0, maxBond: BOND, pleading: pleading}));
        vm.assertEq(court.owed(ALICE), 10 ether, "the excess");
        stack.remove(marketId, CREATOR, 400 ether);
        vm.assertEq(court.bondFor(marketId), 10 ether, "fixed");
    }

    function test_rewardThatCannotBeSent_isBurnedAndDoesNotBlockFinalization() external {
        vm.mockCallRevert(address(market), abi.encodePacked(IMarket.rewardProviders.selector), "blocked");
        uint256 id = _runFirstPanel(NO_RESPONDENT, "RRR");
        fixture.expireStage(id);
        _expect(id, CloseReason.Decided, Ruling.Respondent, [uint16(0), 0, 0, 20]);
    }

    function _runFirstPanel(address respondent, bytes memory panel) private returns (uint256 id) {
        id = fixture.startHearing(marketId, ALICE, 0, respondent);
        fixture.answerSeats(id, panel);
    }

    /// @dev The snapshot of the appeal's exhibit has failed, and the research is running.
    function _appealDuringOutage() private returns (uint256 id) {
        id = _runFirstPanel(NO_RESPONDENT, "RRR");
        fixture.appeal(id, ALICE, fixture.createPleading("New evidence.", 1, "Pedri missed ten matches."));
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        fixture.expireStage(id);
    }

    function _runAppeal(bytes memory panel) private returns (uint256 id) {
        id = _runFirstPanel(NO_RESPONDENT, "RRR");
        fixture.appeal(id, ALICE, fixture.createPleading(1));
        fixture.closeEvidence(id);
        fixture.expectStage(id, Stage.Review);
        fixture.answerSeats(id, panel);
    }
}
