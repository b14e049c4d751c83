// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {DossierError} from "../../src/interfaces/IHarness.sol";
import {SeatRequest} from "../../src/interfaces/IPrompts.sol";
import {Harness} from "../../src/resolution/Harness.sol";
import {Prompts} from "../../src/resolution/Prompts.sol";
import {Budgets, DossierLimits} from "../../src/types/Budgets.sol";
import {Terms} from "../../src/types/Terms.sol";

/// @notice A valid market, dossier and answer, for tests that each invalidate one field.
abstract contract JudgingTestBase {
    string internal constant ENTRY = '{"id":"e1","subject":"Pedri","tier":1,"text":"Pedri made 412 progressive passes.",'
        '"source":"https://stats.example/pedri"}';
    string internal constant SECOND_ENTRY = '{"id":"e2","subject":"Yamal","tier":3,"text":"Fans rate Yamal > Pedri.",'
        '"source":"https://news.example/sport/poll"}';
    string internal constant ANSWER = '{"outcome":1,"confidence_bps":7200,"driving_tier":1,"subject_ref":"Pedri",'
        '"citations":["dossier://e1"],"rationale":"He leads.","quote":"412 progressive passes"}';

    Harness internal harness = new Harness();
    Prompts internal prompts = new Prompts();

    function _createTerms() internal pure returns (Terms memory terms) {
        terms.question = "Is Pedri Barcelona's most valuable player?";
        terms.criteria = "League matches of this season only.";
        terms.topic = "Football";
        terms.outcomes = _createPair("No", "Yes");
        terms.sourceAllowlist = _createPair("https://stats.example", "https://news.example/sport/");
        terms.dossierPathPrefix = "dossier://";
        terms.dossierSubjects = _createPair("Pedri", "Yamal");
        terms.resolutionTime = 1_799_170_830;
        terms.model = "deepseek-ai/DeepSeek-V4-Flash-0731";
    }

    /// @param scale 1 for Ritual and 4 for an operator.
    function _getBudgets(uint16 scale) internal pure returns (Budgets memory) {
        return Budgets({
            agentPrompt: 7872 * scale,
            messages: 8384 * scale,
            maxMarket: scale == 1 ? 6000 : 12_000,
            minDossier: 2400 * scale,
            maxDossier: scale == 1 ? 6000 : 12_000,
            entry: 300 * scale
        });
    }

    function _getLimits(uint16 scale) internal pure returns (DossierLimits memory) {
        return DossierLimits({total: 4100 * scale, entry: 300 * scale});
    }

    function _getFirstTry() internal pure returns (SeatRequest memory request) {}

    /// @notice Returns the stored form of a valid `dossier`, whose entries then have the ids e1, e2 and so on.
    function _toEvidence(bytes memory dossier) internal view returns (bytes memory evidence) {
        DossierError errorCode;
        (errorCode, evidence) = harness.checkDossier(_createTerms(), dossier, _getLimits(4));
        require(errorCode == DossierError.None, string(dossier));
    }

    function _createDossier(string memory entries) internal pure returns (bytes memory) {
        return bytes(string.concat('{"entries":[', entries, "]}"));
    }

    function _createDossier() internal pure returns (bytes memory) {
        return _createDossier(string.concat(ENTRY, ",", SECOND_ENTRY));
    }

    /// @notice Entries with the ids e10, e11 and so on. A line takes 41 bytes besides its text.
    function _createEntries(uint256 count, string memory text) internal pure returns (string memory entries) {
        string memory entry = _replace(ENTRY, "Pedri made 412 progressive passes.", text);
        for (uint256 i; i < count; ++i) {
            string memory id = string.concat('"e', LibString.toString(10 + i), '"');
            entries = string.concat(entries, i == 0 ? "" : ",", _replace(entry, '"e1"', id));
        }
    }

    function _replace(string memory text, string memory from, string memory to) internal pure returns (string memory) {
        require(LibString.contains(text, from), from);
        return LibString.replace(text, from, to);
    }

    function _createPair(string memory first, string memory second) internal pure returns (string[] memory list) {
        list = new string[](2);
        (list[0], list[1]) = (first, second);
    }

    function _createNumbered(string memory prefix, uint256 count) internal pure returns (string[] memory list) {
        list = new string[](count);
        for (uint256 i; i < count; ++i) {
            list[i] = string.concat(prefix, LibString.toString(i));
        }
    }
}
