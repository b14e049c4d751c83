// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobKind} from "../../src/interfaces/IOracle.sol";
import {DossierEntry} from "../../src/libraries/Dossier.sol";
import {RoundPhase} from "../../src/types/Resolution.sol";
import {Terms} from "../../src/types/Terms.sol";
import {RoundTestBase} from "../support/RoundTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {BOB, MIN_LIQUIDITY, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";
import {LibString} from "solady/utils/LibString.sol";

/// @notice Rounds on trusted executors, of which one is dishonest or unresponsive.
contract ExecutorPanelsTest is RoundTestBase {
    function test_singleDishonestExecutor_cannotDecideOrVeto() external {
        for (uint160 count = 3; count <= 7; ++count) {
            for (uint160 dishonest = 1; dishonest <= count; ++dishonest) {
                _playAgainst(count, address(0xE0 + dishonest), false);
                _playAgainst(count, address(0xE0 + dishonest), true);
            }
        }
    }

    function test_retries_cannotMoveAPanelToOneExecutor() external {
        _setExecutors(3);
        stack.start(id, STARTER);
        stack.answerAll(id, Samples.DOSSIER);
        // The honest executors are down, and the other rules falsely on every seat that it gets.
        for (uint256 i; i < 8; ++i) {
            uint64[] memory jobIds = stack.listOpenJobs(id);
            for (uint256 j; j < jobIds.length; ++j) {
                if (oracle.job(jobIds[j]).executor == address(0xE1)) oracle.answer(jobIds[j], Samples.answer(0));
                else oracle.fail(jobIds[j]);
            }
            stack.retry(id);
        }
        _assertNoVerdict();
        vm.assertEq(resolver.resolution(id).round, uint256(1), "round");
        vm.assertNotEq(bytes20(oracle.job(stack.listOpenJobs(id)[0]).executor), bytes20(address(0xE1)), "executor");
    }

    function test_copyWithAnotherSubject_cannotDisplaceTheOriginalEntry() external {
        Terms memory terms = stack.terms(2);
        terms.dossierSubjects = new string[](2);
        (terms.dossierSubjects[0], terms.dossierSubjects[1]) = ("Pedri", "Gavi");
        id = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        _setExecutors(3);
        string memory original = LibString.replace(string(Samples.DOSSIER), "Pedri created", "He created");

        uint64 jobId = stack.start(id, STARTER);
        oracle.answer(jobId + 1, bytes(original));
        oracle.answer(jobId, bytes(LibString.replace(original, '"Pedri"', '"Gavi"')));

        (DossierEntry[] memory entries,) = resolver.getEvidence(id);
        bool hasOriginal;
        for (uint256 i; i < entries.length; ++i) {
            if (LibString.eq(string(entries[i].subject), "Pedri")) hasOriginal = true;
        }
        vm.assertTrue(hasOriginal, "the merged dossier has the entry with subject Pedri");
    }

    function test_unresponsiveExecutor_cannotBlockTheNextRound() external {
        _setExecutors(3);
        _playRound("YYN");
        stack.start(id, STARTER);
        stack.answerAll(id, Samples.DOSSIER);
        // It holds seats 0 and 3. The executor of seats 1 and 4 is undecided on one of them.
        address unresponsive = oracle.job(stack.listOpenJobs(id)[0]).executor;
        _endJobs("FUYFY");

        uint256 endTime = vm.getBlockTimestamp() + 14 days;
        while (resolver.getProgress(id).isPaused && vm.getBlockTimestamp() < endTime) {
            stack.retry(id);
            uint64[] memory jobIds = stack.listOpenJobs(id);
            for (uint256 i; i < jobIds.length; ++i) {
                if (oracle.job(jobIds[i]).executor == unresponsive) oracle.fail(jobIds[i]);
                else oracle.answer(jobIds[i], Samples.answer(1));
            }
        }
        vm.assertTrue(resolver.resolution(id).phase == RoundPhase.Idle, "round 2 ends within 14 days");
    }

    function test_singleFailedJob_givesNoVetoToOneOfFourExecutors() external {
        _setExecutors(4);
        _playRound("NYY");
        // The dishonest executor holds seats 0 and 4. The job of seat 3 fails once.
        _playRound("NYYFN");
        stack.retry(id);
        _endJobs("Y");
        _assertVerdict(1);
    }

    function test_singleExecutor_cannotForfeitACorrectEarlyBond() external {
        _setExecutors(3);
        _playEarlyRound("YYU");
        _playRound(BOB, "YYY");
        _finalize();
        vm.assertEq(market.claimable(id, STARTER), MIN_LIQUIDITY, "the bond");
    }

    /// @dev Replaces `id` with a market that allows early resolution.
    function _playEarlyRound(bytes memory seats) private {
        Terms memory terms = stack.terms(2);
        terms.earlyResolution = true;
        id = stack.create(terms, Samples.createEvenOdds(2), 1000 ether);
        _placeBets();
        uint256 value = resolver.investigationFee() + MIN_LIQUIDITY;
        vm.prank(STARTER);
        resolver.startEarlyRound{value: value}(id);
        stack.answerAll(id, Samples.DOSSIER);
        _endJobs(seats);
    }

    /// @dev `dishonest` votes No, or fails every job if `isSilent`. The others vote Yes. Restores the state.
    function _playAgainst(uint160 executorCount, address dishonest, bool isSilent) private {
        uint256 snapshot = vm.snapshotState();
        _setExecutors(executorCount);
        while (resolver.resolution(id).verdictAt == 0) {
            uint64[] memory jobIds = stack.listOpenJobs(id);
            if (resolver.getProgress(id).isPaused) stack.retry(id);
            else if (jobIds.length == 0) stack.start(id, STARTER);
            for (uint256 i; i < jobIds.length; ++i) {
                bool isHonest = oracle.job(jobIds[i]).executor != dishonest;
                bool isResearch = oracle.job(jobIds[i]).kind == JobKind.Research;
                if (isSilent && !isHonest) oracle.fail(jobIds[i]);
                else oracle.answer(jobIds[i], isResearch ? Samples.DOSSIER : Samples.answer(isHonest ? 1 : 0));
            }
        }
        _assertVerdict(1);
        vm.assertLe(resolver.resolution(id).round, 2, "rounds");
        vm.revertToState(snapshot);
    }

    function _setExecutors(uint160 count) private {
        address[] memory executors = new address[](count);
        for (uint160 i; i < count; ++i) {
            executors[i] = address(0xE1 + i);
        }
        oracle.setExecutors(executors);
    }
}
