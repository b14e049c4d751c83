// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {CaseRecords} from "../../src/court/CaseRecords.sol";
import {Clerk} from "../../src/court/Clerk.sol";
import {FilingField as Field, Filings} from "../../src/court/Filings.sol";
import {Tasks} from "../../src/court/Tasks.sol";
import {IClerk} from "../../src/interfaces/IClerk.sol";
import {ICourt} from "../../src/interfaces/ICourt.sol";
import {IHearings} from "../../src/interfaces/IHearings.sol";
import {TextError as Cause} from "../../src/interfaces/IPrompts.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {Collateral} from "../../src/libraries/Collateral.sol";
import {CaseParams, Challenge, Claim, Filing, Pleading, Role, Stage, TaskKind} from "../../src/types/Case.sol";
import {BOND, MODEL, WINDOW} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {ALICE, BOB, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice Tests which filings the court rejects.
contract FilingTest is CourtTestBase {
    function test_file_rejectsABadClaim() external {
        Claim memory claim = fixture.createClaim();
        claim.cliType = 0;
        _expectRevert(claim, abi.encodeWithSelector(IResolver.UnknownModel.selector, MODEL, 0));
        claim.window = 59 minutes;
        _expectRevert(claim, abi.encodeWithSelector(Filings.WindowOutOfRange.selector, 59 minutes, 1 hours, 14 days));
        claim.stake = 0;
        _expectRevert(claim, abi.encodeWithSelector(Filings.ZeroStake.selector));
        claim.text = LibString.repeat("<", 101);
        _expectRevert(claim, _encodeBadFiling(Field.Claim, Cause.TooLong));
        claim.respondent = ALICE;
        _expectRevert(claim, abi.encodeWithSelector(ICourt.BadRespondent.selector, ALICE));
    }

    function test_disputeAttestation_rejectsABadPleading() external {
        Pleading memory pleading = fixture.createPleading(1);
        pleading.exhibits[0].passage = "LLM_PROVIDER";
        _expectRevert(0, pleading, _encodeBadFiling(Field.Passage, Cause.SecretName));
        pleading.exhibits[0].passage = "Yamal";
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.PassageTooShort.selector, 0, 8));
        pleading.exhibits[0].passage = "Yamal created";
        pleading.challengedEntries = new uint8[](2);
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.EntryNotCited.selector, 0));
        pleading.challengedEntries[0] = 200;
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.EntryNotCited.selector, 200));
        pleading.challengedEntries = new uint8[](4);
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.TooManyChallenges.selector, 4, 3));
        delete pleading.challengedEntries;
        pleading.exhibits[0].url = "https://stats.example.evil.example/";
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.ExhibitNotAllowed.selector, 0));
        pleading.exhibits[0].url = "https://stats.example/search?q=Pedri+is+the+best";
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.ExhibitHasQuery.selector, 0));
        pleading.exhibits[0].url = "http://stats.example/";
        _expectRevert(0, pleading, abi.encodeWithSelector(Filings.BadExhibitUrl.selector, 0));
        pleading.exhibits[0].url = string.concat("https://stats.example/", LibString.repeat("a", 279));
        _expectRevert(0, pleading, _encodeBadFiling(Field.Url, Cause.TooLong));
        _expectRevert(0, fixture.createPleading(4), abi.encodeWithSelector(Filings.BadExhibitCount.selector, 4, 0, 3));
        pleading.statement = LibString.repeat("a", 4001);
        _expectRevert(0, pleading, _encodeBadFiling(Field.Statement, Cause.TooLong));
        pleading.statement = " \n";
        _expectRevert(0, pleading, _encodeBadFiling(Field.Statement, Cause.Empty));
    }

    function test_disputeAttestation_needsAnotherOutcomeAVerdictAndTime() external {
        Pleading memory pleading = fixture.createPleading(1);
        _expectRevert(1, pleading, abi.encodeWithSelector(IHearings.SameAsVerdict.selector, 1));
        _expectRevert(2, pleading, abi.encodeWithSelector(Filings.UnavailableResult.selector, 2));
        _expectRevert(254, pleading, abi.encodeWithSelector(Filings.UnavailableResult.selector, 254));

        uint256 closesAt = vm.getBlockTimestamp() + WINDOW;
        vm.warp(closesAt);
        fixture.dispute(marketId, ALICE, 0, pleading);
        vm.warp(closesAt + 1);
        fixture.dispute(marketId, BOB, 0, pleading);
        vm.assertEq(hearings.caseCount(), 1, "a later filing joins during the evidence period");
        marketId = stack.create(2);
        stack.decide(marketId, 1);
        _expectRevert(0, pleading, abi.encodeWithSelector(ICourt.TooLate.selector, vm.getBlockTimestamp() - 1));

        marketId = stack.create(2);
        _expectRevert(0, pleading, abi.encodeWithSelector(ICourt.NoVerdict.selector, marketId));
    }

    function test_disputeAttestation_needsItsBondAndFeeExactly() external {
        Challenge memory evidence = Challenge({outcome: 0, maxBond: BOND, pleading: fixture.createPleading(1)});
        uint256 fee = fixture.getCallValue(true, Role.Claimant, evidence.pleading, 0);
        vm.deal(address(this), 100 ether);
        vm.expectRevert(abi.encodeWithSelector(ICourt.WrongFee.selector, fee - 1, fee));
        court.disputeAttestation{value: fee - 1}(marketId, evidence);
        vm.expectRevert(abi.encodeWithSelector(Collateral.WrongValue.selector, BOND + 1, BOND));
        court.disputeAttestation{value: fee + BOND + 1}(marketId, evidence);
        --evidence.maxBond;
        vm.expectRevert(abi.encodeWithSelector(ICourt.BondTooLow.selector, BOND - 1, BOND));
        court.disputeAttestation{value: fee + BOND - 1}(marketId, evidence);
    }

    function test_answer_isOnlyForTheNamedRespondentInTime() external {
        Pleading memory pleading = fixture.createPleading(1);
        uint256 id = fixture.file(fixture.createClaim(), pleading);
        _expectWrongStage(Stage.Filed);
        fixture.answer(id, BOB, pleading);
        fixture.runJobs(id);
        _expectUnauthorizedParty(STARTER);
        fixture.answer(id, STARTER, pleading);
        _expectUnauthorizedParty(address(this));
        hearings.withdrawCase(id);

        uint256 deadline = hearings.caseOf(id).deadline;
        vm.warp(deadline + 1);
        vm.expectRevert(abi.encodeWithSelector(ICourt.TooLate.selector, deadline));
        fixture.answer(id, BOB, pleading);
    }

    function test_appeal_isOnlyForTheLoserAndOnlyOnce() external {
        (uint256 id, Pleading memory pleading, Pleading memory two) =
            (fixture.startHearing(), fixture.createPleading(0), fixture.createPleading(2));
        fixture.answerSeats(id, "CCC");
        _expectUnauthorizedParty(ALICE);
        fixture.appeal(id, ALICE, pleading);
        _expectUnauthorizedParty(STARTER);
        fixture.appeal(id, STARTER, pleading);
        vm.expectRevert(abi.encodeWithSelector(Filings.BadExhibitCount.selector, 2, 0, 1));
        fixture.appeal(id, BOB, two);
        fixture.appeal(id, BOB, pleading);
        fixture.answerSeats(id, "RRRRR");
        _expectWrongStage(Stage.Closed);
        fixture.appeal(id, ALICE, pleading);
    }

    function test_marketCase_cannotBeWithdrawn_orAppealedInFavourOfTheVerdict() external {
        Pleading memory pleading = fixture.createPleading(1);
        uint256 id = fixture.dispute(marketId, ALICE, 0, pleading);
        _expectUnauthorizedParty(ALICE);
        vm.prank(ALICE);
        hearings.withdrawCase(id);
        fixture.closeEvidence(id);
        _expectWrongStage(Stage.Hearing);
        fixture.join(id, BOB, 1, pleading);
        fixture.answerSeats(id, "CRR");
        vm.expectRevert(abi.encodeWithSelector(IHearings.SameAsVerdict.selector, 1));
        fixture.join(id, BOB, 1, pleading);
        _expectWrongStage(Stage.AwaitingAppeal);
        fixture.dispute(marketId, BOB, 0, pleading);
    }

    function test_writers_acceptOnlyTheirCallers() external {
        uint256 id = fixture.startHearing();
        CaseParams memory params;
        Filing memory filing;
        (Clerk clerk, CaseRecords records) = (fixture.clerk(), fixture.records());
        vm.expectRevert(abi.encodeWithSelector(ICourt.NotHearings.selector, address(this)));
        court.settle(id);
        vm.expectRevert(abi.encodeWithSelector(ICourt.NotVote.selector, address(this)));
        court.recordBallot(marketId, ALICE);
        vm.expectRevert(abi.encodeWithSelector(IHearings.NotCourt.selector, address(this)));
        hearings.open(ALICE, params, address(0), 0);
        vm.expectRevert(abi.encodeWithSelector(IHearings.NotCourt.selector, address(this)));
        hearings.plead(id, ALICE, Role.Claimant, 0, filing);
        vm.expectRevert(abi.encodeWithSelector(IClerk.NotHearings.selector, address(this)));
        clerk.processAnswer(id, TaskKind.Seat, 0, address(0), ALICE);
        vm.expectRevert(abi.encodeWithSelector(CaseRecords.NotClerk.selector, address(this)));
        records.applyRanking(id, 0, "");

        bytes32 stateHash = fixture.hashState(id);
        hearings.onJobEnded(fixture.listSeatJobs(id)[0]);
        vm.assertEq(fixture.hashState(id), stateHash, "a job that has not ended is not read");
        vm.expectRevert(abi.encodeWithSelector(Tasks.UnknownJob.selector, 1));
        hearings.onJobEnded(1);
    }

    function test_retry_needsAFailureItsFeeAndThePartyForAKeyholder() external {
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(1));
        vm.expectRevert(IHearings.NoRetryDue.selector);
        hearings.retry(id, address(0));
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        vm.expectRevert(abi.encodeWithSelector(ICourt.WrongFee.selector, 0, 0.2 ether));
        hearings.retry(id, address(0));
        hearings.retry{value: 0.2 ether}(id, BOB);
        vm.assertEq(oracle.keyholderOf(hearings.tasksOf(id)[0].jobId), address(0), "another party's keyholder");
        oracle.fail(hearings.tasksOf(id)[0].jobId);
        vm.expectRevert(IHearings.NoRetryDue.selector);
        hearings.retry{value: 0.2 ether}(id, BOB);
        vm.warp(vm.getBlockTimestamp() + 1 minutes);
        vm.prank(ALICE);
        hearings.retry{value: 0.2 ether}(id, BOB);
        vm.assertEq(oracle.keyholderOf(hearings.tasksOf(id)[0].jobId), BOB, "keyholder");
    }

    function test_unknownCasesAndEmptyAccounts_areNamed() external {
        vm.expectRevert(abi.encodeWithSelector(Tasks.UnknownCase.selector, 1));
        hearings.advance(1);
        vm.expectRevert(abi.encodeWithSelector(ICourt.NothingOwed.selector, ALICE));
        court.withdraw(ALICE);
    }

    function _expectRevert(Claim memory claim, bytes memory reason) private {
        Pleading memory pleading = fixture.createPleading(1);
        vm.expectRevert(reason);
        fixture.file(claim, pleading);
    }

    function _expectRevert(uint8 outcome, Pleading memory pleading, bytes memory reason) private {
        vm.expectRevert(reason);
        fixture.dispute(marketId, ALICE, outcome, pleading);
    }

    function _encodeBadFiling(Field field, Cause cause) private pure returns (bytes memory) {
        return abi.encodeWithSelector(Filings.BadFiling.selector, field, 0, cause);
    }

    function _expectUnauthorizedParty(address caller) private {
        vm.expectRevert(abi.encodeWithSelector(IHearings.UnauthorizedParty.selector, caller));
    }

    function _expectWrongStage(Stage stage) private {
        vm.expectRevert(abi.encodeWithSelector(IHearings.WrongStage.selector, stage));
    }
}
