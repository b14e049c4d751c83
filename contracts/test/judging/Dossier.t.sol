// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {DossierError as ErrorCode} from "../../src/interfaces/IHarness.sol";
import {Terms} from "../../src/types/Terms.sol";
import {JudgingTestBase} from "../support/JudgingTestBase.sol";
import {vm} from "../support/Vm.sol";

contract DossierTest is JudgingTestBase {
    using LibString for string;

    function test_checkDossier_toleratesAFenceAndAThinkBlock() external view {
        string memory dossier = string(_createDossier());
        _expect(bytes(dossier), ErrorCode.None);
        _expect(bytes(string.concat("```json\r\n", dossier, "\r\n```\n")), ErrorCode.None);
        _expect(bytes(string.concat(" <think>{ ``` </think>\n```", dossier, "```")), ErrorCode.None);
    }

    function test_checkDossier_findsTheObjectAmongProse() external view {
        string memory dossier = string(_createDossier());
        _expect(bytes(string.concat("Of {a, b}, here it is: ", dossier, " Done.")), ErrorCode.None);
        _expect(bytes(string.concat('Perhaps {"entries":[\n</think>', dossier)), ErrorCode.None);
        _expect(bytes(string.concat('{"entries":[]} No.</think>', dossier)), ErrorCode.None);
        _expect(bytes(string.concat(dossier, " Again: ", _replace(dossier, '":', '" : '))), ErrorCode.None);
        _expectWith("made", "</think>", ErrorCode.None);
    }

    function test_checkDossier_rejectsDraftsAndConflictingObjects() external view {
        string memory dossier = string(_createDossier());
        _expect("", ErrorCode.NotJson);
        _expect(bytes(string.concat(dossier, string(_createDossier(ENTRY)))), ErrorCode.NotJson);
        _expect(bytes(string.concat("<think>", dossier)), ErrorCode.NotJson);
        _expect(bytes(string.concat(dossier, "</think>")), ErrorCode.NotJson);
    }

    function test_checkDossier_rejectsLaxJson() external view {
        _expectWith('"tier":1', '"tier":01', ErrorCode.NotJson);
        _expectWith('"tier":1', '"tier":1.', ErrorCode.NotJson);
        _expectWith('"tier":1', "tier:1", ErrorCode.NotJson);
        _expectWith('"}', '",}', ErrorCode.NotJson);
        _expectWith("made", "ma\nde", ErrorCode.NotJson);
    }

    function test_checkDossier_rejectsBadEscapes() external view {
        _expectWith("made", "\\ud83d\\uDE00 \\u00e9\\/", ErrorCode.None);
        _expectWith("made", "\\x41", ErrorCode.BadEscape);
        _expectWith("made", "\\u12g4", ErrorCode.BadEscape);
        _expectWith("made", "\\ud83d alone", ErrorCode.BadEscape);
        _expectWith("made", "\\ude00\\ud83d", ErrorCode.BadEscape);
    }

    function test_checkDossier_rejectsInvalidUtf8() external view {
        bytes[6] memory bad = [bytes(hex"80"), hex"c0af", hex"e09f80", hex"eda080", hex"f4908080", hex"e282"];
        for (uint256 i; i < bad.length; ++i) {
            _expectWith("made", string(bad[i]), ErrorCode.NotUtf8);
        }
        _expectWith("made", unicode"é語𝄞", ErrorCode.None);
    }

    function test_checkDossier_rejectsAKeyGivenTwiceInAnySpelling() external view {
        _expectWith('"tier":1', '"tier":1,"tier":3', ErrorCode.DuplicateKey);
        _expectWith('"tier":1', '"tier":1,"\\u0074ier":3', ErrorCode.DuplicateKey);
    }

    function test_checkDossier_ignoresUnknownMembersWithinLimits() external view {
        _expectWith('"tier":1', '"tier":1,"x":[[[[[1e999,null,true,false]]]]]', ErrorCode.None);
        _expectWith('"tier":1', '"tier":1,"x":[[[[[[]]]]]]', ErrorCode.TooComplex);
        _expectWith(
            '"tier":1', string.concat('"tier":1,"x":[', LibString.repeat("0,", 247), "0]"), ErrorCode.TooComplex
        );
        _expect(bytes(LibString.repeat(" ", 24_001)), ErrorCode.TooLong);
    }

    function test_checkDossier_boundsTheNumberOfEntries() external view {
        _expect(_createDossier(""), ErrorCode.NoEntries);
        _expect(bytes(string.concat("[", ENTRY, "]")), ErrorCode.NoEntries);
        _expect(_createDossier(_createEntries(32, "x")), ErrorCode.None);
        _expect(_createDossier(_createEntries(33, "x")), ErrorCode.TooManyEntries);
    }

    function test_checkDossier_namesTheFieldThatIsWrong() external view {
        _expectWith('"e1"', '"e 1"', ErrorCode.BadId);
        _expectWith('"e1"', '"e1234567890123456"', ErrorCode.BadId);
        _expectWith('"e1"', "1", ErrorCode.BadId);
        _expectWith('"tier":1', '"tier":0', ErrorCode.BadTier);
        _expectWith('"tier":1', '"tier":257', ErrorCode.BadTier);
        _expectWith('"tier":1', '"tier":"1"', ErrorCode.BadTier);
        _expectWith("Pedri made 412 progressive passes.", " \\n ", ErrorCode.NoText);
        _expectWith('"Pedri"', '"pedri"', ErrorCode.UnlistedSubject);
        _expect(_createDossier(string.concat(ENTRY, ",", ENTRY)), ErrorCode.RepeatedId);
    }

    function test_checkDossier_matchesSourcesByOriginAndSegment() external view {
        _expectSource("https://stats.example?q=/../", ErrorCode.None);
        _expectSource("https://news.example/sport", ErrorCode.None);
        _expectSource("https://www.stats.example/pedri", ErrorCode.None);
        _expectSource("https://news.example/%73port/a", ErrorCode.None);
        _expectSource("https://news.example/sport%3Fa", ErrorCode.SourceNotAllowed);
        _expectSource("https://forum.stats.example/", ErrorCode.SourceNotAllowed);
        _expectSource("https://stats.example.evil.example/", ErrorCode.SourceNotAllowed);
        _expectSource("https://evil.example/https://stats.example", ErrorCode.SourceNotAllowed);
        _expectSource("https://news.example/sports", ErrorCode.SourceNotAllowed);
        _expectSource("http://stats.example/", ErrorCode.BadSource);
        _expectSource("https://stats.example@evil.example/", ErrorCode.BadSource);
        _expectSource("https://stats.example:8443/", ErrorCode.BadSource);
        _expectSource("https://news.example/sport/../forum", ErrorCode.BadSource);
        _expectSource("https://news.example/sport/%2E%2E/forum", ErrorCode.BadSource);
        _expectSource("https://news.example/sport/\\\\../forum", ErrorCode.BadSource);
    }

    function test_checkDossier_admitsSubdomainsOfAWildcard() external view {
        Terms memory terms = _createTerms();
        terms.sourceAllowlist[0] = "https://*.stats.example";
        string[3] memory hosts = ["//a.b.stats.", "//stats.", "//fakestats."];
        for (uint256 i; i < hosts.length; ++i) {
            (ErrorCode errorCode,) =
                harness.checkDossier(terms, _createDossier(_replace(ENTRY, "//stats.", hosts[i])), _getLimits(1));
            vm.assertEq(uint8(errorCode), uint8(i < 2 ? ErrorCode.None : ErrorCode.SourceNotAllowed), hosts[i]);
        }
    }

    function test_judgeMessages_omitsInvisibleCharactersOfEntries() external view {
        bytes memory hidden = _createDossier(_replace(ENTRY, "made", "ma\\u200bde\\udb40\\udc41\\u202e"));
        vm.assertEq(
            prompts.judgeMessages(_createTerms(), "", _toEvidence(hidden), 0, _getFirstTry()),
            prompts.judgeMessages(_createTerms(), "", _toEvidence(_createDossier(ENTRY)), 0, _getFirstTry()),
            "same prompt"
        );
    }

    function test_judgeMessages_showsOnlyADateInIsoForm() external view {
        string[6] memory dates =
            ['"2027-01-05"', '"2027-01-05T10:00Z"', '"unknown"', "null", '"2027-13-05"', '"2027-01-055"'];
        for (uint256 i; i < dates.length; ++i) {
            bytes memory dossier = _createDossier(_replace(ENTRY, "{", string.concat('{"date":', dates[i], ",")));
            string memory messages = prompts.judgeMessages(_createTerms(), "", _toEvidence(dossier), 0, _getFirstTry());
            vm.assertTrue(
                messages.contains(i < 2 ? "e1 | tier 1, 2027-01-05 | Pedri" : "e1 | tier 1 | Pedri"), dates[i]
            );
        }
    }

    function test_checkDossier_countsBudgetsAfterEscaping() external view {
        _expect(_createDossier(_createEntries(1, LibString.repeat("x", 259))), ErrorCode.None);
        _expect(_createDossier(_createEntries(1, LibString.repeat("x", 260))), ErrorCode.EntryOverBudget);
        _expect(_createDossier(_createEntries(1, LibString.repeat("<", 65))), ErrorCode.EntryOverBudget);
        _expect(_createDossier(_createEntries(20, LibString.repeat("x", 164))), ErrorCode.None);
        _expect(_createDossier(_createEntries(20, LibString.repeat("x", 165))), ErrorCode.OverBudget);
    }

    function testFuzz_checkDossier_acceptedTextCanBeRendered(uint256 index, bytes1 char) external view {
        bytes memory dossier = _createDossier();
        dossier[index % dossier.length] = char;
        (ErrorCode errorCode, bytes memory evidence) = harness.checkDossier(_createTerms(), dossier, _getLimits(1));
        if (errorCode != ErrorCode.None) return;
        vm.assertEq(
            prompts.judgeMessages(_createTerms(), "", evidence, 0, _getFirstTry()).indicesOf(" | tier").length,
            3,
            "legend and two lines"
        );
    }

    function _expectSource(string memory url, ErrorCode errorCode) private view {
        _expectWith("https://stats.example/pedri", url, errorCode);
    }

    function _expectWith(string memory from, string memory to, ErrorCode errorCode) private view {
        _expect(_createDossier(_replace(ENTRY, from, to)), errorCode);
    }

    function _expect(bytes memory dossier, ErrorCode errorCode) private view {
        (ErrorCode actual,) = harness.checkDossier(_createTerms(), dossier, _getLimits(1));
        vm.assertEq(uint8(actual), uint8(errorCode), string(dossier));
    }
}
