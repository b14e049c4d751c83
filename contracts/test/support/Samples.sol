// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {PartSizes} from "../../src/interfaces/IFrameworkRegistry.sol";
import {IPrompts} from "../../src/interfaces/IPrompts.sol";
import {Budgets} from "../../src/types/Budgets.sol";
import {Terms} from "../../src/types/Terms.sol";
import {vm} from "./Vm.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";
import {LibString} from "solady/utils/LibString.sol";

/// @notice Valid inputs, which tests use or invalidate.
library Samples {
    uint32 internal constant LIFETIME = 7 days;
    uint32 internal constant DISPUTE_WINDOW = 1 days;
    uint32 internal constant RESEARCH_DELAY = 1 days;
    bytes internal constant DOSSIER =
        '{"entries":[{"id":"e1","subject":"Pedri","tier":1,"text":"Pedri created 71 chances.","source":"https://stats.example/pedri"}]}';

    function terms(bytes32 frameworkId, uint256 outcomes) internal view returns (Terms memory marketTerms) {
        marketTerms.question = "Is Pedri Barcelona's most valuable player?";
        marketTerms.criteria = "League matches only.";
        marketTerms.topic = "Football";
        marketTerms.outcomes = new string[](outcomes);
        for (uint256 i; i < outcomes; ++i) {
            marketTerms.outcomes[i] = outcomes > 2 ? LibString.toString(i) : i == 0 ? "No" : "Yes";
        }
        marketTerms.frameworkId = frameworkId;
        marketTerms.sourceAllowlist = new string[](2);
        (marketTerms.sourceAllowlist[0], marketTerms.sourceAllowlist[1]) =
        ("https://stats.example", "https://analysis.example/football");
        marketTerms.dossierPathPrefix = "dossier://";
        marketTerms.dossierSubjects = new string[](1);
        marketTerms.dossierSubjects[0] = "Pedri";
        marketTerms.resolutionTime = uint32(vm.getBlockTimestamp()) + LIFETIME;
        marketTerms.disputeWindow = DISPUTE_WINDOW;
        marketTerms.researchDelay = RESEARCH_DELAY;
        marketTerms.poolClosesAt = marketTerms.resolutionTime - LIFETIME / 10;
        marketTerms.feeBps = 200;
        marketTerms.model = "deepseek-ai/DeepSeek-V4-Flash-0731";
        (marketTerms.cliType, marketTerms.maxTurns, marketTerms.maxTokens) = (6, 50, 8192);
    }

    /// @notice Returns the length of the longest plain criteria for `marketTerms`, decoded from `OverBudget`.
    /// Overwrites its criteria.
    function findLongestCriteria(
        IPrompts prompts,
        Terms memory marketTerms,
        PartSizes memory sizes,
        Budgets memory budgets
    ) internal pure returns (uint256 length) {
        marketTerms.criteria = LibString.repeat("x", 13_000);
        try prompts.checkTerms(marketTerms, sizes, budgets) {}
        catch (bytes memory revertData) {
            length = 13_000 - abi.decode(LibBytes.slice(revertData, 4), (uint256));
        }
    }

    function createEvenOdds(uint256 outcomes) internal pure returns (uint16[] memory odds) {
        odds = new uint16[](outcomes);
        for (uint256 bps; bps < 10_000 % outcomes; ++bps) {
            odds[bps] = 1;
        }
        for (uint256 i; i < outcomes; ++i) {
            // forge-lint: disable-next-line(unsafe-typecast)
            odds[i] += uint16(10_000 / outcomes);
        }
    }

    /// @param outcome The number of outcomes means unresolvable.
    function answer(uint256 outcome) internal pure returns (bytes memory) {
        return answer(outcome, 8000);
    }

    function answer(uint256 outcome, uint256 confidenceBps) internal pure returns (bytes memory) {
        return abi.encodePacked(
            '{"outcome":',
            LibString.toString(outcome),
            ',"confidence_bps":',
            LibString.toString(confidenceBps),
            ',"driving_tier":1,"subject_ref":"Pedri","citations":["dossier://e1"],',
            '"rationale":"He leads the squad.","quote":"created 71 chances"}'
        );
    }
}
