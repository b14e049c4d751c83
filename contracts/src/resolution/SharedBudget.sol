// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {PartSizes} from "../interfaces/IFrameworkRegistry.sol";
import {Budgets, DossierLimits} from "../types/Budgets.sol";

/// @notice Divides the prompts between framework, market and dossier.
library SharedBudget {
    /// @dev The maximum bytes of the research prompt, excluding the framework, the sources and the market.
    uint256 internal constant RESEARCH_FRAME_BYTES = 859;
    /// @dev The maximum bytes of the judge's messages, excluding judge.md, the market and the dossier's lines.
    uint256 internal constant JUDGE_FRAME_BYTES = 566;
    /// @dev The bytes of the line that an early round adds to the judge's messages.
    uint256 internal constant EARLY_NOTE_BYTES = 88;

    /// @notice By how many bytes a market exceeds its tightest limit, or zero if it fits.
    /// @param marketBytes The length of `Render.renderMarket` for `PromptFormat.Chat`, which is at least its length for
    /// an agent.
    /// @param sourceBytes The length of the allowlist's lines.
    function getExcessBytes(
        uint256 marketBytes,
        uint256 sourceBytes,
        PartSizes calldata framework,
        Budgets calldata budgets
    ) internal pure returns (uint256 excess) {
        unchecked {
            uint256 research = RESEARCH_FRAME_BYTES + framework.investigator + framework.schema + sourceBytes;
            uint256 judging = JUDGE_FRAME_BYTES + framework.judge + budgets.minDossier;
            excess = Math.zeroFloorSub(marketBytes, budgets.maxMarket);
            excess = Math.max(excess, Math.zeroFloorSub(research + marketBytes, budgets.agentPrompt));
            excess = Math.max(excess, Math.zeroFloorSub(judging + marketBytes, budgets.messages));
        }
    }

    /// @notice Returns the dossier's limits: the bytes that remain in the judge's messages.
    function getDossierLimits(uint256 marketBytes, uint256 judgeBytes, Budgets calldata budgets)
        internal
        pure
        returns (DossierLimits memory)
    {
        uint256 remaining = Math.zeroFloorSub(budgets.messages, JUDGE_FRAME_BYTES + judgeBytes + marketBytes);
        return
            DossierLimits({total: SafeCastLib.toUint16(Math.min(remaining, budgets.maxDossier)), entry: budgets.entry});
    }
}
