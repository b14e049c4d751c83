// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {IOracle} from "../../src/interfaces/IOracle.sol";
import {OperatorOracle} from "../../src/oracle/OperatorOracle.sol";
import {Pleading, Stage} from "../../src/types/Case.sol";
import {PASSAGE, WHALE} from "../support/CourtFixture.sol";
import {CourtTestBase} from "../support/CourtTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";

/// @notice The court on the operator back end, where one of three or more executors is dishonest.
/// forge-config: default.gas_limit = 20000000000
contract CourtExecutorsTest is CourtTestBase {
    using LibString for string;

    function setUp() public override {}

    function test_singleDishonestExecutor_cannotDecideOrVeto() external {
        for (uint256 executorCount = 3; executorCount <= 5; ++executorCount) {
            _deploy(false, false, executorCount);
            marketId = stack.create(2);
            fixture.judge(marketId, Samples.DOSSIER, Samples.answer(1));
            for (uint160 index; index < executorCount; ++index) {
                uint256 snapshot = vm.snapshotState();
                fixture.setDishonestExecutor(address(0xE000 + index));
                vm.assertEq(this.runCase("0", "1"), 0, "it cannot veto by its votes");
                vm.revertToState(snapshot);
                fixture.setDishonestExecutor(address(0xE000 + index));
                vm.assertEq(this.runCase("0", "F"), 0, "or by failing its seats");
                vm.revertToState(snapshot);
                fixture.setDishonestExecutor(address(0xE000 + index));
                vm.assertEq(this.runCase("1", "0"), 1, "and it cannot decide");
                vm.revertToState(snapshot);
            }
        }
    }

    function test_executorRemovedDuringAReview_givesNobodyAVeto() external {
        for (uint256 executorCount = 4; executorCount <= 5; ++executorCount) {
            _deploy(false, false, executorCount);
            marketId = stack.create(2);
            fixture.judge(marketId, Samples.DOSSIER, Samples.answer(1));
            uint256 id = fixture.startHearing(marketId, ALICE, 0, BOB);
            fixture.answerSeats(id, "000");
            fixture.runJobs(id);
            fixture.expectStage(id, Stage.Review);
            OperatorOracle backend = OperatorOracle(payable(address(fixture.backend())));
            for (uint160 removed = 3; removed < executorCount; ++removed) {
                for (uint160 voter; voter < 3; ++voter) {
                    vm.prank(address(0xE000 + voter));
                    backend.voteToRemove(address(0xE000 + removed));
                }
            }
            vm.warp(vm.getBlockTimestamp() + 1);
            fixture.advance(id);
            fixture.setDishonestExecutor(address(0xE000));
            _runPanel(id, "0", "1");
            vm.assertEq(_finalizeMarket(marketId), 0, "two of the three that remain change the result");
        }
    }

    function test_singleDishonestExecutor_cannotStrikeAnEntryOrDropEvidence() external {
        _deploy(false, false, 3);
        marketId = stack.create(2);
        fixture.judge(marketId, Samples.DOSSIER, Samples.answer(1));
        fixture.setPagePadding(LibString.repeat("Nothing else happened. ", 42));
        Pleading memory weak = fixture.createPleading("Weak.", 3, "The weather was fine.");
        weak.challengedEntries = new uint8[](1);
        for (uint160 index; index < 3; ++index) {
            uint256 snapshot = vm.snapshotState();
            fixture.setDishonestExecutor(address(0xE000 + index));
            uint256 id = fixture.dispute(marketId, WHALE, 0, weak);
            fixture.join(id, ALICE, 0, fixture.createPleading(1));
            for (uint256 i; i < 3; ++i) {
                fixture.join(id, WHALE, 0, weak);
            }
            fixture.runJobs(id);
            fixture.expireStage(id);
            while (fixture.listSeatJobs(id).length == 0) {
                fixture.retry(id);
                fixture.runJobs(id);
            }
            string memory prompt = _getSeatPrompt(id, 0);
            vm.assertTrue(prompt.contains(" ...") && prompt.contains(PASSAGE), "it survives the extractions");
            vm.assertFalse(
                prompt.contains("Struck") || prompt.contains("is not on this page"), "two readings outvote one"
            );
            vm.revertToState(snapshot);
        }
    }

    function test_snapshot_withoutTwoEqualReadings_omitsForgedExcerpt() external {
        _deployWithThreeExecutors();
        uint256 id = fixture.dispute(marketId, BOB, 0, fixture.createPleading(1));
        fixture.answerJob(_getNextJobId(id), _buildExcerpt("Correction: the result was annulled."));
        fixture.answerJob(_getNextJobId(id), _buildExcerpt("Updated 3 minutes ago."));
        fixture.answerJob(_getNextJobId(id), _buildExcerpt("Updated 4 minutes ago."));
        fixture.closeEvidence(id);
        vm.assertFalse(_getSeatPrompt(id, 0).contains("annulled"), "text that only one executor reported");
    }

    function test_snapshot_afterFailedThirdReading_isRetried() external {
        _deployWithThreeExecutors();
        uint256 id = fixture.dispute(marketId, ALICE, 0, fixture.createPleading(1));
        fixture.answerJob(_getNextJobId(id), bytes(string.concat('{"status":"FOUND","excerpt":"', PASSAGE, '"}')));
        fixture.answerJob(_getNextJobId(id), '{"status":"ABSENT"}');
        fixture.failJob(_getNextJobId(id));
        fixture.retry(id);
        fixture.closeEvidence(id);
        vm.assertTrue(_getSeatPrompt(id, 0).contains(PASSAGE), "the exhibit reaches the panel");
    }

    function test_review_withThreeVotesAndAMalformedSeat_asksTheSeatAgain() external {
        _deployWithThreeExecutors();
        uint256 id = fixture.startHearing(marketId, BOB, 0, ALICE);
        fixture.answerSeats(id, "111");
        fixture.appeal(id, BOB, fixture.createPleading(0));
        fixture.closeEvidence(id);

        uint64[] memory jobIds = fixture.listSeatJobs(id);
        vm.assertEq(_getExecutor(jobIds[0]), _getExecutor(jobIds[3]), "the dishonest executor has seats 0 and 3");
        vm.assertEq(_getExecutor(jobIds[1]), _getExecutor(jobIds[4]), "an honest executor has seats 1 and 4");
        fixture.answerSeats(id, "0010M");
        fixture.advance(id);
        fixture.expectStage(id, Stage.Review);
    }

    /// @notice Runs a case for No through every panel, and returns the market's result.
    function runCase(bytes1 honestVote, bytes1 dishonestVote) external returns (uint256) {
        uint256 id = fixture.startHearing(marketId, ALICE, 0, BOB);
        _runPanel(id, honestVote, dishonestVote);
        if (hearings.caseOf(id).stage == Stage.AwaitingAppeal) {
            fixture.appeal(id, ALICE, fixture.createPleading(0));
            fixture.closeEvidence(id);
            _runPanel(id, honestVote, dishonestVote);
        }
        return _finalizeMarket(marketId);
    }

    function _deployWithThreeExecutors() private {
        _deploy(false, false, 3);
        marketId = stack.create(2);
        fixture.judge(marketId, Samples.DOSSIER, Samples.answer(1));
    }

    function _getNextJobId(uint256 id) private returns (uint64 jobId) {
        fixture.advance(id);
        (jobId,) = fixture.prepareNextReply(id);
    }

    function _getExecutor(uint64 jobId) private view returns (address) {
        return fixture.backend().job(jobId).executor;
    }

    function _buildExcerpt(string memory suffix) private pure returns (bytes memory) {
        return bytes(string.concat('{"status":"FOUND","excerpt":"', PASSAGE, " ", suffix, '"}'));
    }

    function _runPanel(uint256 id, bytes1 honestVote, bytes1 dishonestVote) private {
        IOracle backend = fixture.backend();
        for (uint256 i; i < 40; ++i) {
            Stage stage = hearings.caseOf(id).stage;
            if (stage != Stage.Hearing && stage != Stage.Review) return;
            uint64[] memory jobIds = fixture.listSeatJobs(id);
            if (jobIds.length == 0) {
                fixture.retry(id);
            } else {
                fixture.endSeat(
                    jobIds[0],
                    backend.job(jobIds[0]).executor == fixture.dishonestExecutor() ? dishonestVote : honestVote
                );
            }
        }
    }
}
