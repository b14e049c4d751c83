// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SlotSet} from "../interfaces/IClerk.sol";
import {Blob} from "../libraries/Blob.sol";
import {Escape} from "../libraries/Escape.sol";
import {Render} from "../libraries/Render.sol";
import {CaseParams, CheckResult, INVALID_MARKET, Ruling, SLOTS_PER_SUBMISSION} from "../types/Case.sol";
import {FiledExhibit, Findings, LineKind, Section} from "../types/Record.sol";
import {Lines} from "./Lines.sol";
import {Passages} from "./Passages.sol";

/// @notice Stores each case's submissions and findings, and labels the texts that they add to its record.
contract CaseRecords is Passages {
    struct Submission {
        /// @dev Zero for the court's research.
        address party;
        /// @dev The number that the prompts give its result. In a two-party case, the `Ruling` for its side.
        uint8 resultNumber;
        bool isMarketCase;
        /// @dev Whether it supports the verdict or the respondent.
        bool isDefense;
        /// @dev Blobs, as in `Filing`.
        address pleading;
        address exhibits;
    }

    /// @dev Decodes only the first field of a `Pleading`.
    struct PleadingStart {
        bytes statement;
    }

    /// @notice The deployment's `Clerk`, which is the only writer.
    address public immutable CLERK;

    mapping(uint256 caseId => Findings) private _findings;
    mapping(uint256 caseId => mapping(uint256 index => Submission)) private _submissions;

    /// @notice Thrown by a function that writes if `caller` is not `CLERK`.
    error NotClerk(address caller);

    /// @param clerk The `Clerk`.
    constructor(address clerk) {
        CLERK = clerk;
    }

    /// @notice Adds a party's submission, or the court's research.
    /// @param caseId The case's id.
    /// @param params The case's parameters.
    /// @param party The party's address, or zero for the research.
    /// @param result The result that the party asks for. In a two-party case, the `Ruling` for its side.
    /// @param blobs The pleading, which is zero for the research, and the exhibits.
    /// @return slots The exhibits that need a snapshot.
    function addSubmission(
        uint256 caseId,
        CaseParams calldata params,
        address party,
        uint8 result,
        address[2] calldata blobs
    ) external onlyClerk returns (SlotSet memory slots) {
        Findings storage findings = _findings[caseId];
        uint256 index = findings.submissionCount++;
        Submission storage submission = _submissions[caseId][index];
        (submission.party, submission.pleading, submission.exhibits) = (party, blobs[0], blobs[1]);
        submission.isMarketCase = params.marketId != 0;
        submission.isDefense = result == (params.marketId != 0 ? params.verdictOutcome : uint8(Ruling.Respondent));
        submission.resultNumber =
            result < INVALID_MARKET ? result : params.outcomeCount + (result == INVALID_MARKET ? 1 : 0);
        if (result == INVALID_MARKET) findings.hasInvalidClaim = true;
        if (party != address(0)) _addStatement(caseId, index);
        return SlotSet({first: index * SLOTS_PER_SUBMISSION, mask: _selectExhibits(findings, submission)});
    }

    /// @notice Records the final result of an exhibit's snapshot.
    /// @param caseId The case's id.
    /// @param slot The exhibit's slot.
    /// @param result Whether the passage was found, absent or unreadable.
    /// @param excerpt The blob of the excerpt, if it was found.
    function addSnapshot(uint256 caseId, uint256 slot, CheckResult result, address excerpt) external onlyClerk {
        Findings storage findings = _findings[caseId];
        (FiledExhibit memory exhibit, address party) = getExhibit(caseId, slot);
        if (result == CheckResult.Passed) {
            LineKind kind = exhibit.isUnlisted ? LineKind.Context : LineKind.Evidence;
            return _addExhibitLine(caseId, slot, exhibit, kind, Blob.read(excerpt));
        }
        if (exhibit.entryNumber != 0) {
            uint32 bit = uint32(2) ** (exhibit.entryNumber - 1);
            if (result == CheckResult.Absent) {
                findings.struckEntries |= bit;
            } else {
                (findings.unreadableEntries, findings.checkedEntries) =
                (findings.unreadableEntries | bit, findings.checkedEntries & ~bit);
            }
        } else if (party != address(0)) {
            if (result == CheckResult.Failed) findings.hasUnreadableExhibit = true;
            bytes memory notice = result == CheckResult.Absent
                ? bytes("The cited passage is not on this page.")
                : bytes("This page could not be read.");
            _addExhibitLine(caseId, slot, exhibit, LineKind.Argument, notice);
        }
    }

    /// @notice Records the findings that only a two-party case has.
    /// @param caseId The case's id.
    /// @param isFrivolous Whether the screening dismissed the claim.
    /// @param changedExhibits Bits to add to `Findings.changedExhibits`.
    /// @param reasons The blob of the first seat's reasons, or zero to keep it.
    function addFindings(uint256 caseId, bool isFrivolous, uint8 changedExhibits, address reasons) external onlyClerk {
        Findings storage findings = _findings[caseId];
        if (isFrivolous) findings.isFrivolous = true;
        findings.changedExhibits |= changedExhibits;
        if (reasons != address(0)) findings.reasons = reasons;
    }

    /// @notice Returns a case's findings.
    /// @param caseId The case's id.
    function getFindings(uint256 caseId) external view returns (Findings memory) {
        return _findings[caseId];
    }

    /// @notice Returns the statement of a party's submission.
    /// @param caseId The case's id.
    /// @param index The submission's zero-based index.
    function getStatement(uint256 caseId, uint256 index) public view returns (bytes memory) {
        return abi.decode(Blob.read(_submissions[caseId][index].pleading), (PleadingStart)).statement;
    }

    /// @notice Returns an exhibit, and the party that filed it.
    /// @param caseId The case's id.
    /// @param slot The exhibit's slot.
    function getExhibit(uint256 caseId, uint256 slot) public view returns (FiledExhibit memory, address party) {
        Submission storage submission = _submissions[caseId][slot / SLOTS_PER_SUBMISSION];
        return (_readExhibits(submission)[slot % SLOTS_PER_SUBMISSION], submission.party);
    }

    function _requireClerk() internal view override {
        if (msg.sender != CLERK) revert NotClerk(msg.sender);
    }

    /// @dev An entry is checked once, so that repeated challenges cannot wait for a wrong reading. Ritual would replace
    /// the secret's name in a prompt, so a text that has it is not checked.
    function _selectExhibits(Findings storage findings, Submission storage submission) private returns (uint256 mask) {
        FiledExhibit[] memory exhibits = _readExhibits(submission);
        for (uint256 i; i < exhibits.length; ++i) {
            FiledExhibit memory exhibit = exhibits[i];
            uint32 bit = exhibit.entryNumber == 0 ? 0 : uint32(2) ** (exhibit.entryNumber - 1);
            if (findings.checkedEntries & bit != 0) continue;
            if (Escape.containsSecretName(bytes.concat(exhibit.url, " ", exhibit.passage))) continue;
            findings.checkedEntries |= bit;
            findings.unreadableEntries &= ~bit;
            mask |= 2 ** i;
        }
    }

    function _addStatement(uint256 caseId, uint256 index) private {
        Submission storage submission = _submissions[caseId][index];
        bytes memory id = bytes.concat("s", Render.renderNumber(index + 1));
        bytes memory label = Lines.formatLabel(id, LineKind.Argument, _formatSide(submission));
        Section section = _getSection(submission, LineKind.Argument);
        _addDocument(caseId, section, LineKind.Argument, label, getStatement(caseId, index));
    }

    function _addExhibitLine(
        uint256 caseId,
        uint256 slot,
        FiledExhibit memory exhibit,
        LineKind kind,
        bytes memory text
    ) private {
        Submission storage submission = _submissions[caseId][slot / SLOTS_PER_SUBMISSION];
        bytes memory origin = _formatSide(submission);
        if (exhibit.entryNumber != 0) origin = bytes.concat("page of e", Render.renderNumber(exhibit.entryNumber));
        origin = bytes.concat(origin, ", ", Lines.formatHost(exhibit.url));
        _addDocument(
            caseId, _getSection(submission, kind), kind, Lines.formatLabel(_formatExhibitId(slot), kind, origin), text
        );
    }

    function _readExhibits(Submission storage submission) private view returns (FiledExhibit[] memory) {
        return abi.decode(Blob.read(submission.exhibits), (FiledExhibit[]));
    }

    /// @dev In a market case, text that a party wrote or could host never shares an extraction with evidence.
    function _getSection(Submission storage submission, LineKind kind) private view returns (Section) {
        if (submission.party == address(0)) return Section.Research;
        if (kind == LineKind.Evidence) return submission.isDefense ? Section.EvidenceFor : Section.EvidenceAgainst;
        return submission.isDefense ? Section.ArgumentsFor : Section.ArgumentsAgainst;
    }

    function _formatSide(Submission storage submission) private view returns (bytes memory) {
        if (submission.party == address(0)) return "court";
        if (submission.isMarketCase) return bytes.concat("for ", Render.renderNumber(submission.resultNumber));
        return submission.isDefense ? bytes("respondent") : bytes("claimant");
    }

    function _formatExhibitId(uint256 slot) private pure returns (bytes memory) {
        bytes memory submissionNumber = Render.renderNumber(slot / SLOTS_PER_SUBMISSION + 1);
        return bytes.concat("x", submissionNumber, ".", Render.renderNumber(slot % SLOTS_PER_SUBMISSION + 1));
    }
}
