// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobKind} from "../../src/interfaces/IOracle.sol";
import {IResolver} from "../../src/interfaces/IResolver.sol";
import {DossierEntry} from "../../src/libraries/Dossier.sol";
import {Resolution} from "../../src/types/Resolution.sol";
import {Step, StepKind} from "../../src/types/Step.sol";
import {UNRESOLVABLE} from "../../src/types/Terms.sol";
import {RoundTestBase} from "../support/RoundTestBase.sol";
import {Samples} from "../support/Samples.sol";
import {ALICE, BOB, BOUNTY, CREATOR, STARTER} from "../support/Stack.sol";
import {vm} from "../support/Vm.sol";
import {LibString} from "solady/utils/LibString.sol";

contract RoundsTest is RoundTestBase {
    bytes private constant NO_EVIDENCE = '{"entries":[{"id":"no-evidence","subject":"Pedri","tier":3,'
        '"text":"The pages do not say.","source":"https://stats.example"}]}';

    function test_start_failsOutsideItsTimeOrWithTheWrongFee() external {
        uint256 fee = resolver.investigationFee();
        _expectRevertAt(IResolver.StillTrading.selector, closesAt);
        resolver.startInvestigation{value: fee}(id);
        stack.awaitRound(id);
        vm.expectRevert(abi.encodeWithSelector(IResolver.WrongFee.selector, fee - 1, fee));
        resolver.startInvestigation{value: fee - 1}(id);
        vm.warp(closesAt + 30 days + 1);
        _expectRevertAt(IResolver.ResolutionExpired.selector, closesAt + 30 days);
        resolver.startInvestigation{value: fee}(id);
    }

    function test_duplicateStart_reverts() external {
        uint256 fee = resolver.investigationFee();
        stack.start(id, ALICE);
        vm.expectRevert(IResolver.RoundRunning.selector);
        resolver.startInvestigation{value: fee}(id);
        stack.answerAll(id, Samples.DOSSIER);
        vm.expectRevert(IResolver.RoundRunning.selector);
        resolver.startInvestigation{value: fee}(id);
        _endJobs("YYY");
        vm.expectRevert(IResolver.AlreadyJudged.selector);
        resolver.startInvestigation{value: fee}(id);
        vm.assertEq(address(oracle).balance, fee, "one fee was paid");
    }

    function test_emptyResearch_doesNotVoidMarket() external {
        uint256 fee = resolver.investigationFee();
        stack.close(id);
        _expectRevertAt(IResolver.RoundNotOpen.selector, closesAt + market.termsOf(id).researchDelay);
        resolver.startInvestigation{value: fee}(id);

        stack.start(id, BOB);
        stack.answerAll(id, NO_EVIDENCE);
        stack.answerAll(id, bytes(LibString.replace(string(Samples.answer(2)), "//e1", "//no-evidence")));
        _assertNoVerdict();
        _playRound("LYYYU");
        _finalize();
        vm.assertEq(stack.claim(id, ALICE), aliceShares, "the winner");
        vm.assertEq(stack.claim(id, BOB), BOUNTY / 4, "the loser gets only the empty round's pay");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY * 3 / 4, "the rest of the bounty");
    }

    function test_firstRound_escalatesUnlessUnanimous() external {
        bytes[4] memory panels = [bytes("YYN"), "YYL", "YYU", "UUU"];
        for (uint256 i; i < panels.length; ++i) {
            uint256 snapshot = vm.snapshotState();
            _playRound(panels[i]);
            _assertNoVerdict();
            vm.assertEq(resolver.resolution(id).nextAt, vm.getBlockTimestamp() + 1 days, "round 2 opens");
            vm.revertToState(snapshot);
        }
    }

    function test_thirdRoundWithoutMajority_proposesUnresolvable() external {
        _playRound("YYN");
        _playRound("YYNNU");
        uint256 fee = resolver.investigationFee();
        _expectRevertAt(IResolver.RoundNotOpen.selector, vm.getBlockTimestamp() + 3 days);
        resolver.startInvestigation{value: fee}(id);
        _playRound("YYNUU");
        _assertVerdict(UNRESOLVABLE);
        vm.assertEq(resolver.getLeadAnswer(id), Samples.answer(2, 9000), "the lead answer");
        _finalize();
        vm.assertEq(stack.claim(id, BOB), 500 ether, "refund");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY * 3 / 4, "three rounds' pay");
    }

    function test_unanimousRound_hasAJournalThatRehashesAndMatchesTheRequests() external {
        uint64 jobId = stack.start(id, ALICE);
        vm.assertNotEq(_hashPrompt(jobId), _hashPrompt(jobId + 1), "the researchers' prompts");
        stack.answerAll(id, Samples.DOSSIER);
        for (uint64 seat; seat < 3; ++seat) {
            Step memory request = resolver.step(id, 6 + seat);
            vm.assertEq(request.digest, _hashPrompt(jobId + 2 + seat), "prompt hash");
            vm.assertEq(resolver.requestOf(request.jobId).seed, id + (uint256(seat) << 20), "seed");
        }
        _endJobs("YYy");

        Resolution memory state = resolver.resolution(id);
        bytes32 head;
        for (uint256 i; i < state.steps; ++i) {
            head = keccak256(abi.encode(head, resolver.step(id, i)));
        }
        vm.assertEq(state.journalHead, head, "head");
        vm.assertEq(state.confidenceBps, uint256(8999), "mean confidence");
        vm.assertEq(resolver.step(id, 9).model, oracle.MODEL(), "model");
        vm.assertTrue(resolver.step(id, 12).kind == StepKind.RoundEnded, "the last step");
        vm.expectRevert(abi.encodeWithSelector(IResolver.UnknownJob.selector, jobId));
        resolver.requestOf(jobId);
    }

    function test_laterRound_keepsOnlyTheCitedEntries() external {
        stack.start(id, STARTER);
        string memory other =
            ',{"id":"e2","subject":"Pedri","tier":2,"text":"Uncited.","source":"https://stats.example"}]}';
        stack.answerAll(id, bytes(LibString.replace(string(Samples.DOSSIER), "]}", other)));
        _endJobs("YYN");
        stack.start(id, STARTER);
        stack.answerAll(id, NO_EVIDENCE);
        (DossierEntry[] memory entries,) = resolver.getEvidence(id);
        vm.assertEq(entries.length, 2, "entries");
        bytes memory texts = bytes.concat(entries[0].text, entries[1].text);
        vm.assertTrue(LibString.contains(string(texts), "71 chances"), "the cited entry");
    }

    function test_malformedSeat_isAskedAgainAtOnceAndThenAbstains() external {
        _playRound("YYM");
        uint64 jobId = stack.listOpenJobs(id)[0];
        vm.assertTrue(oracle.job(jobId).kind == JobKind.Inference, "a judge job");
        vm.assertTrue(LibString.contains(resolver.requestOf(jobId).prompt, "Reply 1 was refused"), "the fault");
        _endJobs("M");
        _endJobs("M");
        _assertNoVerdict();
        vm.assertEq(resolver.resolution(id).nextAt, vm.getBlockTimestamp() + 1 days, "round 2 opens");
    }

    function test_overturnedVerdict_paysTheChallengerFromTheBountyAndTheFees() external {
        _playRound("NNN");
        court.set(id, false, true, 1);
        court.setChallenger(id, BOB);
        _finalize();
        vm.assertEq(stack.claim(id, BOB), BOUNTY * 3 / 4 + 2 ether, "the bounty and a tenth of the fees");
        vm.assertEq(stack.claim(id, STARTER), BOUNTY / 4, "the round's pay");
        stack.claim(id, ALICE);
        stack.claim(id, CREATOR);
        vm.assertLe(address(market).balance, 2, "dust");
    }

    function test_voidedVerdict_paysTheChallengerFromTheCreatorsBond() external {
        _playRound("NNN");
        court.set(id, false, true, UNRESOLVABLE);
        court.setChallenger(id, ALICE);
        _finalize();
        vm.assertEq(stack.claim(id, ALICE), 550 ether + BOUNTY * 3 / 4, "refund, half of the bond, and bounty");
        vm.assertEq(stack.claim(id, CREATOR), 1000 ether, "the creator's refund");
    }

    function _hashPrompt(uint64 jobId) private view returns (bytes32) {
        return keccak256(bytes(resolver.requestOf(jobId).prompt));
    }
}
