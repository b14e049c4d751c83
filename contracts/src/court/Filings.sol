// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IMarket} from "../interfaces/IMarket.sol";
import {Fees, IOracle} from "../interfaces/IOracle.sol";
import {TextError} from "../interfaces/IPrompts.sol";
import {IResolver} from "../interfaces/IResolver.sol";
import {Blob} from "../libraries/Blob.sol";
import {DossierEntry} from "../libraries/Dossier.sol";
import {Panel} from "../libraries/Panel.sol";
import {Quotation} from "../libraries/Quotation.sol";
import {Location, Source} from "../libraries/Source.sol";
import {TermsCheck} from "../libraries/TermsCheck.sol";
import {Text} from "../libraries/Text.sol";
import {
    CaseParams,
    Claim,
    FIRST_PANEL_SEATS,
    Filing,
    INVALID_MARKET,
    Pleading,
    REVIEW_PANEL_SEATS,
    Role
} from "../types/Case.sol";
import {FiledExhibit} from "../types/Record.sol";
import {ROUND_PAY_DIVISOR} from "../types/Settlement.sol";
import {TOO_EARLY, UNRESOLVABLE} from "../types/Terms.sol";

enum FilingField {
    Claim,
    Statement,
    Url,
    Passage
}

/// @notice Validates, prices and stores claims and pleadings.
/// @dev Stateless and permissionless. It writes only blobs, which are content-addressed.
contract Filings {
    uint256 private constant MAX_CLAIM_BYTES = 400;
    uint256 private constant MAX_STATEMENT_BYTES = 4000;
    uint256 private constant MAX_PASSAGE_BYTES = 500;
    uint256 private constant MAX_EXHIBITS = 3;
    uint256 private constant MAX_CHALLENGED_ENTRIES = 3;
    uint256 private constant MIN_WINDOW = 1 hours;
    uint256 private constant MAX_WINDOW = 14 days;
    /// @dev Model runs that a case's first fee adds for malformed answers.
    uint256 private constant SPARE_RUNS = 2;

    /// @notice The deployment's `Market`.
    IMarket public immutable MARKET;
    /// @notice The deployment's back end.
    IOracle public immutable ORACLE;

    /// @notice Thrown if the text of `field` is invalid because of `cause`.
    /// @param index The exhibit's index for an exhibit's field, otherwise zero.
    error BadFiling(FilingField field, uint256 index, TextError cause);
    /// @notice Thrown if the exhibit `count` is outside `min` to `max`.
    error BadExhibitCount(uint256 count, uint256 min, uint256 max);
    /// @notice Thrown if `Source.isUrl` rejects the URL of exhibit `index`.
    error BadExhibitUrl(uint256 index);
    /// @notice Thrown if the URL of exhibit `index` is not in the market's allowlist.
    error ExhibitNotAllowed(uint256 index);
    /// @notice Thrown if the URL of exhibit `index` has a query and is not in the market's dossier.
    error ExhibitHasQuery(uint256 index);
    /// @notice Thrown if the passage of exhibit `index` has fewer than `min` bytes.
    error PassageTooShort(uint256 index, uint256 min);
    /// @notice Thrown if a pleading challenges `count` entries, which is more than `max`.
    error TooManyChallenges(uint256 count, uint256 max);
    /// @notice Thrown if the verdict does not cite the dossier entry at `index`, it is a no-evidence notice, or it
    /// is challenged twice.
    error EntryNotCited(uint256 index);
    /// @notice Thrown if `result` cannot replace this verdict.
    error UnavailableResult(uint8 result);
    /// @notice Thrown if `window` is outside `min` to `max` seconds.
    error WindowOutOfRange(uint256 window, uint256 min, uint256 max);
    /// @notice Thrown if the stake is zero.
    error ZeroStake();

    /// @param market The `Market`.
    /// @param oracle The back end.
    constructor(IMarket market, IOracle oracle) {
        MARKET = market;
        ORACLE = oracle;
    }

    /// @notice Validates and stores a two-party claim.
    /// @param claim The claim and its parameters.
    /// @return The blob of the ABI-encoded claim.
    function storeClaim(Claim memory claim) external returns (address) {
        _checkRequiredText(FilingField.Claim, bytes(claim.text), MAX_CLAIM_BYTES);
        if (claim.stake == 0) revert ZeroStake();
        if (claim.window < MIN_WINDOW || claim.window > MAX_WINDOW) {
            revert WindowOutOfRange(claim.window, MIN_WINDOW, MAX_WINDOW);
        }
        if (!ORACLE.canRun(claim.model, claim.cliType)) revert IResolver.UnknownModel(claim.model, claim.cliType);
        return Blob.write(abi.encode(claim));
    }

    /// @notice Validates, prices and stores a pleading.
    /// @param params The case's parameters.
    /// @param role The party's role.
    /// @param result In a market case, the result that the party asks for.
    /// @param pleading The party's statement, exhibits and challenges.
    function storePleading(CaseParams memory params, Role role, uint8 result, Pleading memory pleading)
        external
        returns (Filing memory filing)
    {
        bool isMarketCase = params.marketId != 0;
        if (isMarketCase && result >= params.outcomeCount && result != INVALID_MARKET) {
            if (result != (params.isEarly ? TOO_EARLY : UNRESOLVABLE)) revert UnavailableResult(result);
        }
        FiledExhibit[] memory exhibits = _checkPleading(pleading, isMarketCase, role);
        if (isMarketCase) _checkAgainstVerdict(params.marketId, result, exhibits, pleading.challengedEntries);
        filing.pleading = Blob.write(abi.encode(pleading));
        filing.exhibits = Blob.write(abi.encode(exhibits));
        filing.fee = getPleadingFee(isMarketCase, role, exhibits.length);
        if (isMarketCase) filing.refund = _computeRefund(filing.fee);
    }

    /// @notice Stores the first three findings of the court's research that are on the market's allowlist.
    /// @param marketId The market's id.
    /// @param encodedFindings As `CourtRules.readResearch` returns them.
    /// @return The blob of the ABI-encoded `FiledExhibit[]`.
    function storeResearch(uint256 marketId, bytes memory encodedFindings) external returns (address) {
        FiledExhibit[] memory findings = abi.decode(encodedFindings, (FiledExhibit[]));
        Location[] memory allowlist = _getAllowlist(marketId);
        uint256 count;
        for (uint256 i; i < findings.length && count < MAX_EXHIBITS; ++i) {
            if (Source.isAllowed(findings[i].url, allowlist)) findings[count++] = findings[i];
        }
        assembly ("memory-safe") {
            mstore(findings, count)
        }
        return Blob.write(abi.encode(findings));
    }

    /// @notice Returns the fee in wei for the jobs that a pleading leads to.
    /// @dev It pays for one extraction of the statement and one of each page, which a short text does not need.
    /// @param isMarketCase Whether the case disputes a market's verdict.
    /// @param role The party's role.
    /// @param pageCount The number of exhibits and challenged entries in the pleading.
    function getPleadingFee(bool isMarketCase, Role role, uint256 pageCount) public view returns (uint256 fee) {
        Fees memory fees = ORACLE.fees();
        if (isMarketCase && role == Role.Claimant) {
            // A market case can reach the review without an appeal, so its opener pays for both panels.
            fee = fees.research + (FIRST_PANEL_SEATS + REVIEW_PANEL_SEATS + SPARE_RUNS) * fees.inference;
            pageCount += MAX_EXHIBITS;
        } else if (!isMarketCase) {
            // The screening and the first panel, the rechecks at the hearing, and the review.
            if (role == Role.Claimant) fee = (1 + FIRST_PANEL_SEATS + SPARE_RUNS) * fees.inference;
            fee += role == Role.Appellant ? REVIEW_PANEL_SEATS * fees.inference : pageCount * fees.snapshot;
        }
        uint256 replicaCount = ORACLE.getTrustedExecutorCount() < Panel.MIN_EXECUTORS ? 1 : 2;
        fee += replicaCount * (pageCount * fees.snapshot + (pageCount + 1) * fees.inference);
    }

    /// @dev Converts `fee` to the collateral at the rate at which a round's starter is paid for its own fee. In the native
    /// coin the refund is the fee.
    function _computeRefund(uint256 fee) private view returns (uint256 refund) {
        if (MARKET.COLLATERAL() == address(0)) return fee;
        uint256 roundFee = MARKET.RESOLVER().investigationFee();
        if (roundFee != 0) refund = fee * (MARKET.BOUNTY() / ROUND_PAY_DIVISOR) / roundFee;
    }

    /// @dev Applies the market's allowlist, and fills in the challenged entries at the end of `exhibits`.
    function _checkAgainstVerdict(
        uint256 marketId,
        uint8 result,
        FiledExhibit[] memory exhibits,
        uint8[] memory challenged
    ) private view {
        (DossierEntry[] memory entries, uint256 citedMask) = MARKET.RESOLVER().getEvidence(marketId);
        Location[] memory allowlist = _getAllowlist(marketId);
        uint256 count = exhibits.length - challenged.length;
        for (uint256 i; i < count; ++i) {
            FiledExhibit memory exhibit = exhibits[i];
            bool isAllowed = Source.isAllowed(exhibit.url, allowlist);
            exhibit.isUnlisted = !isAllowed || _hasForeignQuery(exhibit.url, entries);
            if (!exhibit.isUnlisted || result == INVALID_MARKET) continue;
            if (isAllowed) revert ExhibitHasQuery(i);
            revert ExhibitNotAllowed(i);
        }
        for (uint256 i; i < challenged.length; ++i) {
            uint8 index = challenged[i];
            // A notice that research found nothing is on no page, so a challenge would always strike it.
            if (citedMask >> index & 1 == 0 || Text.hasAt(entries[index].id, 0, "no-evidence")) {
                revert EntryNotCited(index);
            }
            citedMask ^= 2 ** uint256(index);
            FiledExhibit memory exhibit = exhibits[count + i];
            (exhibit.url, exhibit.passage, exhibit.entryNumber) =
            (entries[index].source, entries[index].text, index + 1);
        }
    }

    function _getAllowlist(uint256 marketId) private view returns (Location[] memory) {
        return Source.parseAllowlist(MARKET.termsOf(marketId).sourceAllowlist);
    }

    /// @dev A search page echoes its query, which would attribute a party's own text to the source.
    function _hasForeignQuery(bytes memory url, DossierEntry[] memory entries) private pure returns (bool) {
        for (uint256 i; i < entries.length; ++i) {
            if (keccak256(entries[i].source) == keccak256(url)) return false;
        }
        return !Text.consistsOf(url, ~uint256(1 << 0x3f));
    }

    /// @return exhibits The pleading's exhibits, followed by an empty one for each challenged entry.
    function _checkPleading(Pleading memory pleading, bool isMarketCase, Role role)
        private
        pure
        returns (FiledExhibit[] memory exhibits)
    {
        _checkRequiredText(FilingField.Statement, bytes(pleading.statement), MAX_STATEMENT_BYTES);
        uint256 count = pleading.exhibits.length;
        (uint256 min, uint256 max) =
            isMarketCase ? (0, MAX_EXHIBITS) : role == Role.Appellant ? (0, 1) : (1, MAX_EXHIBITS);
        if (count < min || count > max) revert BadExhibitCount(count, min, max);
        max = isMarketCase ? MAX_CHALLENGED_ENTRIES : 0;
        if (pleading.challengedEntries.length > max) revert TooManyChallenges(pleading.challengedEntries.length, max);

        exhibits = new FiledExhibit[](count + pleading.challengedEntries.length);
        for (uint256 i; i < count; ++i) {
            FiledExhibit memory exhibit = exhibits[i];
            (exhibit.url, exhibit.passage) = (bytes(pleading.exhibits[i].url), bytes(pleading.exhibits[i].passage));
            _checkText(FilingField.Url, i, exhibit.url, Source.MAX_BYTES);
            if (!Source.isUrl(exhibit.url)) revert BadExhibitUrl(i);
            _checkText(FilingField.Passage, i, exhibit.passage, MAX_PASSAGE_BYTES);
            if (Quotation.normalize(exhibit.passage).length < Quotation.MIN_BYTES) {
                revert PassageTooShort(i, Quotation.MIN_BYTES);
            }
        }
    }

    function _checkRequiredText(FilingField field, bytes memory text, uint256 max) private pure {
        if (Text.trim(text).length == 0) revert BadFiling(field, 0, TextError.Empty);
        _checkText(field, 0, text, max);
    }

    function _checkText(FilingField field, uint256 index, bytes memory text, uint256 max) private pure {
        (TextError cause, uint256 size) = TermsCheck.scanText(text, field <= FilingField.Statement);
        if (cause == TextError.None && size > max) cause = TextError.TooLong;
        if (cause != TextError.None) revert BadFiling(field, index, cause);
    }
}
