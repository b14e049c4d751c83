// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {INVALID_MARKET} from "../types/Case.sol";
import {RewardShare} from "../types/Settlement.sol";

/// @notice Records what each submission against a verdict contributed, which determines its share of the reward.
/// @dev A submission is identified by its number, which is one plus its index. Filing first or often earns little,
/// since most of the weight is for evidence.
abstract contract Contributions {
    /// @notice A submission against the verdict.
    struct Challenger {
        address party;
        uint88 refund;
        uint8 result;
    }

    struct CaseContributions {
        uint32 appealNumber;
        /// @dev Whether the passage of an exhibit for `INVALID_MARKET` has been found.
        bool hasInvalidClaimEvidence;
        /// @dev One number for each struck entry, and one for each review seat that quoted an exhibit.
        uint32[] evidenceNumbers;
        mapping(uint8 result => uint32) firstNumbers;
        mapping(uint256 number => Challenger) challengers;
    }

    /// @dev The opener, the appellant, and the first submission for the final result.
    uint256 private constant ROLE_COUNT = 3;
    uint8 private constant ROLE_WEIGHT = 1;
    uint8 private constant EVIDENCE_WEIGHT = 2;
    /// @dev Bounds the number of a reward's awards, and so the gas of finalizing the market.
    uint256 private constant MAX_REWARDED_STRIKES = 3;

    mapping(uint256 caseId => CaseContributions) internal _contributions;

    /// @param isAppealed Whether the case has an appeal, which may be this submission.
    function _addChallenger(uint256 caseId, uint32 number, Challenger memory challenger, bool isAppealed) internal {
        CaseContributions storage contributions = _contributions[caseId];
        contributions.challengers[number] = challenger;
        if (isAppealed && contributions.appealNumber == 0) contributions.appealNumber = number;
        if (contributions.firstNumbers[challenger.result] == 0) contributions.firstNumbers[challenger.result] = number;
    }

    function _recordFoundExhibit(uint256 caseId, uint32 number) internal {
        CaseContributions storage contributions = _contributions[caseId];
        if (contributions.challengers[number].result == INVALID_MARKET) contributions.hasInvalidClaimEvidence = true;
    }

    /// @dev Every strike precedes the review, so the list holds no quote yet.
    function _recordStrike(uint256 caseId, uint32 number) internal {
        uint32[] storage numbers = _contributions[caseId].evidenceNumbers;
        if (_isChallenger(caseId, number) && numbers.length < MAX_REWARDED_STRIKES) numbers.push(number);
    }

    function _recordQuote(uint256 caseId, uint32 number) internal {
        _contributions[caseId].evidenceNumbers.push(number);
    }

    function _isChallenger(uint256 caseId, uint32 number) internal view returns (bool) {
        return _contributions[caseId].challengers[number].party != address(0);
    }

    /// @return shares One for each submission that contributed to `result`.
    function _listShares(uint256 caseId, uint8 result) internal view returns (RewardShare[] memory shares) {
        CaseContributions storage contributions = _contributions[caseId];
        uint32[ROLE_COUNT] memory roleNumbers = [1, contributions.appealNumber, contributions.firstNumbers[result]];
        shares = new RewardShare[](ROLE_COUNT + contributions.evidenceNumbers.length);
        uint32[] memory listedNumbers = new uint32[](shares.length);
        uint256 count;
        for (uint256 i; i < shares.length; ++i) {
            uint32 number = i < ROLE_COUNT ? roleNumbers[i] : contributions.evidenceNumbers[i - ROLE_COUNT];
            if (number == 0) continue;
            uint256 index;
            while (index < count && listedNumbers[index] != number) ++index;
            RewardShare memory share = shares[index];
            if (index == count) {
                listedNumbers[count++] = number;
                Challenger storage challenger = contributions.challengers[number];
                (share.account, share.refund) = (challenger.party, challenger.refund);
            }
            share.weight = i < ROLE_COUNT ? ROLE_WEIGHT : share.weight + EVIDENCE_WEIGHT;
        }
        assembly ("memory-safe") {
            mstore(shares, count)
        }
    }
}
