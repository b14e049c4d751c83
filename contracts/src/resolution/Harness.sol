// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DynamicBufferLib} from "solady/utils/DynamicBufferLib.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {DossierError, IHarness, VerdictError} from "../interfaces/IHarness.sol";
import {Dossier, DossierEntry} from "../libraries/Dossier.sol";
import {Evidence, EvidenceRecord} from "../libraries/Evidence.sol";
import {Json, JsonError, JsonValue} from "../libraries/Json.sol";
import {Quotation} from "../libraries/Quotation.sol";
import {Location, Source} from "../libraries/Source.sol";
import {Text} from "../libraries/Text.sol";
import {DossierLimits} from "../types/Budgets.sol";
import {Terms, UNRESOLVABLE} from "../types/Terms.sol";
import {Verdict} from "../types/Verdict.sol";
import {Merge} from "./Merge.sol";

/// @notice Validates dossiers and verdicts, and merges dossiers. See `IHarness`.
contract Harness is IHarness {
    using DynamicBufferLib for DynamicBufferLib.DynamicBuffer;
    using Json for JsonValue;
    using SafeCastLib for uint256;

    uint256 private constant MAX_CONFIDENCE_BPS = 10_000;
    uint256 private constant MAX_PERCENTAGE = 100;
    uint16 private constant CONFIDENCE_FLOOR_BPS = 5500;
    uint16 private constant OPINION_CAP_BPS = 6500;
    uint256 private constant OPINION_TIER = 3;
    uint256 private constant NOT_FOUND = type(uint256).max;

    /// @inheritdoc IHarness
    function checkDossier(Terms calldata terms, bytes calldata dossier, DossierLimits calldata limits)
        external
        pure
        returns (DossierError errorCode, bytes memory evidence)
    {
        (JsonError jsonError, JsonValue memory root) = Json.parseReply(dossier);
        if (jsonError != JsonError.None) return (DossierError(uint8(jsonError)), evidence);
        DynamicBufferLib.DynamicBuffer memory packed;
        errorCode = _checkEntries(terms, Dossier.getItems(root), limits, packed);
        if (errorCode == DossierError.None) evidence = packed.data;
    }

    /// @inheritdoc IHarness
    function mergeDossiers(bytes[3] calldata evidence, uint256 citedMask, uint256 totalBytes)
        external
        pure
        returns (bytes memory)
    {
        return Merge.merge(evidence, citedMask, totalBytes);
    }

    /// @inheritdoc IHarness
    function readVerdict(Terms calldata terms, bytes calldata evidence, bytes calldata answer)
        external
        pure
        returns (VerdictError errorCode, Verdict memory verdict)
    {
        Verdict memory emptyVerdict;
        (JsonError jsonError, JsonValue memory root) = Json.parseReply(answer);
        if (jsonError != JsonError.None) return (VerdictError(uint8(jsonError)), emptyVerdict);

        errorCode = _readDecision(terms, root, verdict);
        if (errorCode == VerdictError.None) {
            errorCode = _readEvidence(bytes(terms.dossierPathPrefix), Evidence.readEntries(evidence), root, verdict);
        }
        if (errorCode != VerdictError.None) return (errorCode, emptyVerdict);

        verdict.outcome = verdict.judgedConfidenceBps < CONFIDENCE_FLOOR_BPS ? UNRESOLVABLE : verdict.judgedOutcome;
        bool capped = verdict.drivingTier == OPINION_TIER && verdict.judgedConfidenceBps > OPINION_CAP_BPS;
        verdict.confidenceBps = capped ? OPINION_CAP_BPS : verdict.judgedConfidenceBps;
    }

    /// @param packed Receives each entry in the form of `Evidence`.
    function _checkEntries(
        Terms calldata terms,
        JsonValue[] memory items,
        DossierLimits memory limits,
        DynamicBufferLib.DynamicBuffer memory packed
    ) private pure returns (DossierError errorCode) {
        if (items.length == 0) return DossierError.NoEntries;
        if (items.length > Dossier.MAX_ENTRIES) return DossierError.TooManyEntries;

        bytes32[] memory subjects = _hashAll(terms.dossierSubjects);
        Location[] memory allowlist = Source.parseAllowlist(terms.sourceAllowlist);
        bytes32[] memory ids = new bytes32[](items.length);
        uint256 total;
        for (uint256 i; i < items.length; ++i) {
            DossierEntry memory entry = Dossier.parseEntry(items[i]);
            errorCode = Dossier.validateEntry(entry);
            if (errorCode != DossierError.None) return errorCode;
            ids[i] = keccak256(entry.id);
            if (_indexOf(ids, ids[i]) != i) return DossierError.RepeatedId;
            if (_indexOf(subjects, keccak256(entry.subject)) == NOT_FOUND) return DossierError.UnlistedSubject;
            if (!Source.isAllowed(entry.source, allowlist)) return DossierError.SourceNotAllowed;

            // Escaping only adds bytes, so a text that is too long already need not be measured.
            uint256 size = entry.text.length > limits.entry ? entry.text.length : Dossier.getLineSize(entry);
            if (size > limits.entry) return DossierError.EntryOverBudget;
            total += size;
            if (total > limits.total) return DossierError.OverBudget;
            packed.p(_packEntry(entry, size));
        }
    }

    function _packEntry(DossierEntry memory entry, uint256 lineBytes) private pure returns (bytes memory) {
        uint256 flags = LibBytes.eq(entry.id, Evidence.NO_EVIDENCE_ID) ? Evidence.NO_EVIDENCE : 0;
        return Evidence.pack(EvidenceRecord({flags: flags, size: lineBytes - entry.id.length, entry: entry}));
    }

    function _readDecision(Terms calldata terms, JsonValue memory answer, Verdict memory verdict)
        private
        pure
        returns (VerdictError)
    {
        uint256 outcome = answer.get("outcome").asInteger();
        if (outcome > terms.outcomes.length) return VerdictError.BadOutcome;
        uint256 confidence = answer.get("confidence_bps").asInteger();
        if (confidence > MAX_CONFIDENCE_BPS) return VerdictError.BadConfidence;
        if (confidence <= MAX_PERCENTAGE && outcome != terms.outcomes.length) return VerdictError.WrongConfidenceScale;
        uint256 tier = answer.get("driving_tier").asInteger();
        if (tier == 0 || tier > OPINION_TIER) return VerdictError.BadTier;
        uint256 subject = _indexOf(_hashAll(terms.dossierSubjects), keccak256(answer.get("subject_ref").asString()));
        if (subject == NOT_FOUND) return VerdictError.UnlistedSubject;
        bytes memory rationale = answer.get("rationale").asString();
        if (Text.trim(rationale).length == 0) return VerdictError.NoRationale;

        verdict.judgedOutcome = outcome == terms.outcomes.length ? UNRESOLVABLE : outcome.toUint8();
        verdict.judgedConfidenceBps = confidence.toUint16();
        verdict.drivingTier = tier.toUint8();
        verdict.subject = subject.toUint8();
        verdict.rationaleHash = keccak256(rationale);
        return VerdictError.None;
    }

    function _readEvidence(
        bytes memory prefix,
        DossierEntry[] memory entries,
        JsonValue memory answer,
        Verdict memory verdict
    ) private pure returns (VerdictError) {
        JsonValue[] memory citations = answer.get("citations").asArray();
        if (citations.length == 0) return VerdictError.NoCitations;
        if (citations.length > Dossier.MAX_ENTRIES) return VerdictError.TooManyCitations;
        verdict.citations = _resolveCitations(prefix, entries, citations);
        if (verdict.citations.length == 0) return VerdictError.UnknownCitation;
        if (verdict.judgedOutcome == UNRESOLVABLE) return VerdictError.None;

        bytes memory normalizedQuote = Quotation.normalize(answer.get("quote").asString());
        for (uint256 i; i < verdict.citations.length; ++i) {
            if (Quotation.appearsIn(normalizedQuote, entries[verdict.citations[i]].text)) return VerdictError.None;
        }
        return VerdictError.QuoteNotFound;
    }

    /// @return cited Each entry once, in the order first cited. Empty if any citation names no entry.
    function _resolveCitations(bytes memory prefix, DossierEntry[] memory entries, JsonValue[] memory citations)
        private
        pure
        returns (uint16[] memory cited)
    {
        bytes32[] memory names = new bytes32[](entries.length);
        for (uint256 i; i < entries.length; ++i) {
            names[i] = keccak256(bytes.concat(prefix, entries[i].id));
        }
        uint256[] memory order = new uint256[](citations.length);
        uint256 count;
        uint256 seen;
        for (uint256 i; i < citations.length; ++i) {
            uint256 index = _indexOf(names, keccak256(citations[i].asString()));
            if (index == NOT_FOUND) return cited;
            if (!Text.isInSet(index, seen)) order[count++] = index;
            seen |= 2 ** index;
        }
        cited = new uint16[](count);
        for (uint256 i; i < count; ++i) {
            cited[i] = order[i].toUint16();
        }
    }

    function _hashAll(string[] calldata texts) private pure returns (bytes32[] memory hashes) {
        hashes = new bytes32[](texts.length);
        for (uint256 i; i < texts.length; ++i) {
            hashes[i] = keccak256(bytes(texts[i]));
        }
    }

    function _indexOf(bytes32[] memory hashes, bytes32 target) private pure returns (uint256) {
        for (uint256 i; i < hashes.length; ++i) {
            if (hashes[i] == target) return i;
        }
        return NOT_FOUND;
    }
}
