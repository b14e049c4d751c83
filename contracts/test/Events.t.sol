// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Tasks} from "../src/court/Tasks.sol";
import {ICourt} from "../src/interfaces/ICourt.sol";
import {IHearings} from "../src/interfaces/IHearings.sol";
import {IMarket} from "../src/interfaces/IMarket.sol";
import {IResolver} from "../src/interfaces/IResolver.sol";
import {CloseReason, Pleading, Ruling} from "../src/types/Case.sol";
import {CaseLogAction} from "../src/types/CaseLogEntry.sol";
import {JobError} from "../src/interfaces/IOracle.sol";
import {StepKind} from "../src/types/Step.sol";
import {STAKE} from "./support/CourtFixture.sol";
import {CourtTestBase} from "./support/CourtTestBase.sol";
import {Samples} from "./support/Samples.sol";
import {ALICE, BOB} from "./support/Stack.sol";
import {vm} from "./support/Vm.sol";

/// @notice Asserts the events of `Market`, `Resolver`, `Court` and `Hearings` that no test of one action asserts.
contract EventsTest is CourtTestBase {
    function test_sellAndAddLiquidity_emitTheirAmounts() external {
        uint256 id = stack.create(2);
        vm.expectEmit();
        emit IMarket.LiquidityAdded(id, ALICE, 50 ether, 50 ether);
        stack.add(id, ALICE, 50 ether);

        uint256 shares = stack.buy(id, BOB, 1, 10 ether);
        uint256 snapshot = vm.snapshotState();
        uint256 proceeds = stack.sellAll(id, BOB, 1);
        vm.revertToState(snapshot);
        vm.expectEmit();
        emit IMarket.Sold(id, BOB, 1, proceeds, shares);
        stack.sellAll(id, BOB, 1);
    }

    function test_claim_emitsThePayout() external {
        uint256 id = stack.create(2);
        uint256 shares = stack.buy(id, BOB, 1, 10 ether);
        stack.decide(id, 1);
        vm.expectEmit();
        emit IMarket.Claimed(id, BOB, shares);
        stack.claim(id, BOB);
    }

    function test_resolution_emitsEachStep() external {
        uint256 id = stack.create(2);
        uint64 jobId = stack.start(id, ALICE);
        vm.expectEmit();
        emit IResolver.AttemptStepFailed(id, 1, uint8(StepKind.InvestigationFailed), uint8(JobError.Errored));
        oracle.fail(jobId);

        oracle.answer(jobId + 1, Samples.DOSSIER);
        stack.retry(id);
        uint256 snapshot = vm.snapshotState();
        oracle.answer(jobId + 2, Samples.DOSSIER);
        bytes32 promptHash = keccak256(bytes(stack.resolver().requestOf(jobId + 3).prompt));
        bytes32 dossierHash = sha256(Samples.DOSSIER);
        vm.revertToState(snapshot);
        vm.expectEmit();
        emit IResolver.InvestigationDelivered(id, 1, dossierHash);
        vm.expectEmit();
        emit IResolver.JudgmentStarted(id, 1, jobId + 3, promptHash);
        oracle.answer(jobId + 2, Samples.DOSSIER);

        vm.expectEmit();
        emit IResolver.JudgmentDelivered(id, 1, 1, 8000);
        stack.answerAll(id, Samples.answer(1));
    }

    function test_marketCase_emitsItsFilingRewardAndClose() external {
        Pleading memory pleading = fixture.createPleading(1);
        vm.expectEmit();
        emit Tasks.CaseLogAppended(1, CaseLogAction.Opened);
        vm.expectEmit();
        emit ICourt.CaseFiled(1, marketId, ALICE);
        vm.expectEmit();
        emit ICourt.CaseJoined(1, ALICE, 0);
        fixture.dispute(marketId, ALICE, 0, pleading);

        fixture.closeEvidence(1);
        fixture.answerSeats(1, "RRR");
        vm.expectEmit();
        emit IMarket.ProvidersRewarded(marketId, 10 ether);
        vm.expectEmit();
        emit IHearings.CaseClosed(1, marketId, CloseReason.Decided, Ruling.Respondent);
        fixture.expireStage(1);
    }

    function test_withdraw_emitsTheAmount() external {
        uint256 caseId = fixture.startHearing();
        fixture.answerSeats(caseId, "CCC");
        fixture.expireStage(caseId);
        vm.expectEmit();
        emit ICourt.Withdrawn(ALICE, 2 * STAKE);
        court.withdraw(ALICE);
    }
}
