// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {VerdictError as ErrorCode} from "../../src/interfaces/IHarness.sol";
import {Terms, UNRESOLVABLE} from "../../src/types/Terms.sol";
import {Verdict} from "../../src/types/Verdict.sol";
import {JudgingTestBase} from "../support/JudgingTestBase.sol";
import {bound, vm} from "../support/Vm.sol";

contract VerdictTest is JudgingTestBase {
    function test_readVerdict_givesEveryField() external view {
        string memory answer = _replace(_replace(ANSWER, '"Pedri"', '"Yamal"'), "He leads.", "He\\nl\\u00e9ads.");
        Verdict memory verdict =
            _accept(_replace(answer, '["dossier://e1"', '["dossier://e2","dossier://e1","dossier://e2"'));
        vm.assertEq(verdict.outcome, uint256(1), "outcome");
        vm.assertEq(verdict.confidenceBps, uint256(7200), "confidence");
        vm.assertEq(verdict.drivingTier, uint256(1), "tier");
        vm.assertEq(verdict.subject, uint256(1), "subject");
        vm.assertEq(abi.encodePacked(verdict.citations), abi.encode(1, 0), "each citation once, in order");
        vm.assertEq(verdict.rationaleHash, keccak256(unicode"He\nléads."), "hash of the decoded rationale");
    }

    function test_readVerdict_toleratesAFenceAndAThinkBlock() external view {
        string memory wrapped = string.concat('<think>{"outcome":0}</think>\n```json\n', ANSWER, "\n```");
        vm.assertEq(abi.encode(_accept(wrapped)), abi.encode(_accept(ANSWER)), "same verdict");
    }

    function testFuzz_readVerdict_appliesTheFloorAndTheCap(uint256 confidence, uint256 tier) external view {
        _checkFloorAndCap(bound(confidence, 101, 10_000), bound(tier, 1, 3));
    }

    function test_readVerdict_floorAndCapHaveExactEdges() external view {
        _checkFloorAndCap(5499, 1);
        _checkFloorAndCap(5500, 1);
        _checkFloorAndCap(6501, 3);
        _checkFloorAndCap(10_000, 2);
    }

    function testFuzz_readVerdict_readsTheOutcomeCountAsUnresolvable(uint256 count, uint256 outcome) external view {
        Terms memory terms = _createTerms();
        count = bound(count, 2, 32);
        outcome = bound(outcome, 0, count + 1);
        terms.outcomes = _createNumbered("Team ", count);
        string memory answer = _replace(ANSWER, '"outcome":1', string.concat('"outcome":', LibString.toString(outcome)));
        (ErrorCode errorCode, Verdict memory verdict) =
            harness.readVerdict(terms, _toEvidence(_createDossier()), bytes(answer));
        vm.assertEq(uint8(errorCode), uint8(outcome > count ? ErrorCode.BadOutcome : ErrorCode.None), "fault");
        if (outcome <= count) vm.assertEq(verdict.outcome, outcome == count ? UNRESOLVABLE : outcome, "outcome");
    }

    function test_readVerdict_checksRangesBeforeNarrowing() external view {
        _expectWith('"outcome":1', '"outcome":255', ErrorCode.BadOutcome);
        _expectWith('"outcome":1', '"outcome":257', ErrorCode.BadOutcome);
        _expectWith('"outcome":1', string.concat('"outcome":', LibString.repeat("9", 100)), ErrorCode.BadOutcome);
        _expectWith('"outcome":1', '"outcome":-0', ErrorCode.BadOutcome);
        _expectWith('"outcome":1', '"outcome":true', ErrorCode.BadOutcome);
        _expectWith("7200", "10001", ErrorCode.BadConfidence);
        _expectWith("7200", "72736", ErrorCode.BadConfidence);
        _expectWith("7200", "0.72", ErrorCode.BadConfidence);
        _expectWith('"driving_tier":1', '"driving_tier":0', ErrorCode.BadTier);
        _expectWith('"driving_tier":1', '"driving_tier":257', ErrorCode.BadTier);
    }

    function test_readVerdict_rejectsAPercentageUnlessTheJudgeAbstains() external view {
        _expectWith("7200", "85", ErrorCode.WrongConfidenceScale);
        _expectWith("7200", "100", ErrorCode.WrongConfidenceScale);
        vm.assertEq(
            _accept(_replace(_replace(ANSWER, "7200", "0"), '"outcome":1', '"outcome":2')).outcome,
            UNRESOLVABLE,
            "abstained"
        );
    }

    function test_readVerdict_matchesAQuoteAcrossTypography() external view {
        _expectQuote("Pedri's 'best' pass", unicode"It was Pedri’s “best” pass.", ErrorCode.None);
        _expectQuote("won 3-0 away", "They won 3\u20130\u00a0 a\u00adway.", ErrorCode.None);
        _expectQuote("the deal was off", unicode"He said—the deal was off.", ErrorCode.None);
        _expectQuote(unicode"運航率は96.4%", unicode"定時運航率は96.4%でした。", ErrorCode.None);
    }

    function test_readVerdict_rejectsAQuoteThatCutsAWordOrANumber() external view {
        _expectQuote("lawful conduct", "It was unlawful conduct.", ErrorCode.QuoteNotFound);
        _expectQuote("the senate can", unicode"So the senate can’t act.", ErrorCode.QuoteNotFound);
        _expectQuote("the rate was 96", "Then the rate was 96.4%.", ErrorCode.QuoteNotFound);
        _expectQuote("5% growth in May", unicode"It had −5% growth in May.", ErrorCode.QuoteNotFound);
        _expectQuote("200 people came", "Some 1\u202f200 people came.", ErrorCode.QuoteNotFound);
    }

    function test_readVerdict_rejectsASecondOutcome() external view {
        _expectWith('"outcome":1', '"outcome":1,"outcome":0', ErrorCode.DuplicateKey);
    }

    function test_readVerdict_needsASubjectAndARationale() external view {
        _expectWith('"Pedri"', '"Gavi"', ErrorCode.UnlistedSubject);
        _expectWith("He leads.", " \\n", ErrorCode.NoRationale);
    }

    function test_readVerdict_needsRealCitations() external view {
        _expectWith('["dossier://e1"]', "[]", ErrorCode.NoCitations);
        _expectWith('["dossier://e1"]', '"dossier://e1"', ErrorCode.NoCitations);
        _expectWith('"dossier://e1"', '"e1"', ErrorCode.UnknownCitation);
        _expectWith('"dossier://e1"', '"dossier://e1","dossier://e10"', ErrorCode.UnknownCitation);
        _expectWith("[", string.concat("[", LibString.repeat('"dossier://e1",', 32)), ErrorCode.TooManyCitations);
    }

    function test_readVerdict_needsAQuoteFromACitedEntry() external view {
        _expectWith("412 progressive", "413 progressive", ErrorCode.QuoteNotFound);
        _expectWith("412 progressive passes", "Fans rate Yamal", ErrorCode.QuoteNotFound);
        _expectWith("412 progressive passes", "passes", ErrorCode.QuoteNotFound);
        _expectWith('"412 progressive passes"', "null", ErrorCode.QuoteNotFound);
    }

    function test_readVerdict_takesAQuoteWithBracketsInEitherForm() external view {
        string memory answer = _replace(ANSWER, "//e1", "//e2");
        _accept(_replace(answer, "412 progressive passes", "Yamal > Pedri"));
        _accept(_replace(answer, "412 progressive passes", "Yamal &gt; Pedri"));
    }

    function test_readVerdict_needsNoQuoteOnlyIfTheJudgeAbstains() external view {
        string memory unquoted = _replace(ANSWER, "412 progressive passes", "");
        vm.assertEq(_accept(_replace(unquoted, '"outcome":1', '"outcome":2')).outcome, UNRESOLVABLE, "abstained");
        _expect(bytes(_replace(unquoted, "7200", "5000")), ErrorCode.QuoteNotFound);
    }

    function testFuzz_readVerdict_rejectsAnAnswerTruncated(uint256 length) external view {
        (ErrorCode errorCode,) = harness.readVerdict(
            _createTerms(),
            _toEvidence(_createDossier()),
            bytes(LibString.slice(ANSWER, 0, length % bytes(ANSWER).length))
        );
        vm.assertEq(uint8(errorCode), uint8(ErrorCode.NotJson), "fault");
    }

    function _expectQuote(string memory quote, string memory text, ErrorCode expected) private view {
        bytes memory dossier = _createDossier(_replace(ENTRY, "Pedri made 412 progressive passes.", text));
        (ErrorCode errorCode,) = harness.readVerdict(
            _createTerms(), _toEvidence(dossier), bytes(_replace(ANSWER, "412 progressive passes", quote))
        );
        vm.assertEq(uint8(errorCode), uint8(expected), quote);
    }

    function _checkFloorAndCap(uint256 confidence, uint256 tier) private view {
        string memory answer = _replace(ANSWER, '_tier":1', string.concat('_tier":', LibString.toString(tier)));
        Verdict memory verdict = _accept(_replace(answer, "7200", LibString.toString(confidence)));
        vm.assertEq(verdict.outcome, confidence < 5500 ? UNRESOLVABLE : 1, "outcome");
        vm.assertEq(verdict.confidenceBps, tier == 3 && confidence > 6500 ? 6500 : confidence, "confidence");
        vm.assertEq(verdict.judgedOutcome, uint256(1), "the judge's outcome is kept");
        vm.assertEq(verdict.judgedConfidenceBps, confidence, "the judge's confidence is kept");
    }

    function _accept(string memory answer) private view returns (Verdict memory verdict) {
        ErrorCode errorCode;
        (errorCode, verdict) = harness.readVerdict(_createTerms(), _toEvidence(_createDossier()), bytes(answer));
        vm.assertEq(uint8(errorCode), uint8(ErrorCode.None), answer);
    }

    function _expectWith(string memory from, string memory to, ErrorCode errorCode) private view {
        _expect(bytes(_replace(ANSWER, from, to)), errorCode);
    }

    function _expect(bytes memory answer, ErrorCode expected) private view {
        Verdict memory empty;
        (ErrorCode errorCode, Verdict memory verdict) =
            harness.readVerdict(_createTerms(), _toEvidence(_createDossier()), answer);
        vm.assertEq(uint8(errorCode), uint8(expected), string(answer));
        vm.assertEq(abi.encode(verdict), abi.encode(empty), "no verdict beside a fault");
    }
}
