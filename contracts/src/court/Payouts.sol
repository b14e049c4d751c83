// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Case, CloseReason, Payout, Ruling} from "../types/Case.sol";

/// @notice The number of bonds that a market case holds.
struct BondCounts {
    uint256 challengers;
    uint256 defenders;
    /// @dev Those that ask for the final result.
    uint256 forResult;
}

/// @notice What one bond of a closed market case pays.
struct BondPayouts {
    uint128 defender;
    /// @dev A bond for `result`, if that is not the verdict.
    uint128 winner;
    /// @dev Any other bond against the verdict.
    uint128 challenger;
    uint8 verdictOutcome;
    uint8 result;
    bool isClosed;
}

/// @notice The payout tables. Every payout sums to the case's stakes and bonds.
library Payouts {
    /// @dev The appeal of a market case deposits this many bonds.
    uint8 internal constant APPEAL_BOND_COUNT = 2;

    function computeTwoPartyPayout(Case memory caseData) internal pure returns (Payout memory payout) {
        uint256 stake = caseData.params.stake;
        uint256 stakes = caseData.isAnswered ? 2 * stake : stake;
        uint256 bond = caseData.appellant == address(0) ? 0 : stake;
        payout.claimant = caseData.ruling == Ruling.Claimant ? stakes : caseData.ruling == Ruling.Respondent ? 0 : stake;

        bool confirmed = caseData.closeReason == CloseReason.Decided && caseData.ruling == caseData.firstRuling
            && caseData.ruling != Ruling.Inconclusive;
        uint256 forfeited = confirmed ? bond : caseData.closeReason == CloseReason.Abandoned ? bond / 2 : 0;
        payout.claimant += caseData.appellant == caseData.claimant ? bond - forfeited : forfeited;
        payout.respondent = stakes + bond - payout.claimant;
    }

    /// @dev An inconclusive case forfeits half, since it delayed all payouts. At least half of what is forfeited is
    /// burned, so an account that files on both sides still loses.
    // forge-lint: disable-next-item(unsafe-typecast)
    function computeMarketPayout(Case memory caseData, BondCounts memory counts)
        internal
        pure
        returns (Payout memory payout, BondPayouts memory bonds)
    {
        uint128 bond = caseData.params.stake;
        bonds = BondPayouts(bond, bond, bond, caseData.params.verdictOutcome, caseData.result, true);
        uint256 winnerCount;
        if (caseData.ruling == Ruling.Claimant) {
            winnerCount = counts.forResult == 0 ? counts.challengers : counts.forResult;
            bonds.defender = 0;
            bonds.winner += uint128(counts.defenders * bond / 2 / winnerCount);
            if (counts.forResult == 0) bonds.challenger = bonds.winner;
        } else if (caseData.closeReason != CloseReason.Outage) {
            uint128 loss = caseData.ruling == Ruling.Respondent ? bond : bond / 2;
            (bonds.challenger, bonds.winner) = (bond - loss, bond - loss);
            uint256 reward = counts.challengers * loss / 2;
            if (counts.defenders == 0) payout.providers = reward;
            else bonds.defender += uint128(reward / counts.defenders);
        }
        payout.claimant = winnerCount * bonds.winner + (counts.challengers - winnerCount) * bonds.challenger;
        payout.respondent = counts.defenders * bonds.defender;
        payout.burned =
            (counts.challengers + counts.defenders) * bond - payout.claimant - payout.respondent - payout.providers;
    }

    function getBondPayout(BondPayouts storage bonds, uint8 result) internal view returns (uint256) {
        return
            result == bonds.verdictOutcome ? bonds.defender : result == bonds.result ? bonds.winner : bonds.challenger;
    }
}
