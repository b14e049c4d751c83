// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibBytes} from "solady/utils/LibBytes.sol";
import {LibString} from "solady/utils/LibString.sol";

import {Escape} from "../libraries/Escape.sol";
import {Json, JsonError, JsonKind, JsonValue} from "../libraries/Json.sol";
import {Panel, SeatVote} from "../libraries/Panel.sol";
import {Quotation} from "../libraries/Quotation.sol";
import {Source} from "../libraries/Source.sol";
import {Text} from "../libraries/Text.sol";
import {
    CaseParams,
    CheckResult,
    FIRST_PANEL_SEATS,
    INVALID_MARKET,
    MALFORMED_VOTE,
    Ruling,
    UNQUOTED_VOTE
} from "../types/Case.sol";
import {FiledExhibit} from "../types/Record.sol";
import {TOO_EARLY, UNRESOLVABLE} from "../types/Terms.sol";

/// @notice Parses the models' answers and counts a panel's votes. Stateless. No function reverts on any answer.
contract CourtRules {
    using Json for JsonValue;
    using Text for bytes;

    uint256 private constant SNAPSHOT_CHARACTERS = 2000;
    /// @dev Holds that many characters of any script, and bounds the gas of a longer excerpt.
    uint256 private constant MAX_RAW_EXCERPT_BYTES = 4 * SNAPSHOT_CHARACTERS;
    /// @dev After escaping.
    uint256 private constant MAX_SNAPSHOT_BYTES = 6000;
    uint256 private constant MAX_REASONS_BYTES = 400;
    uint256 private constant MAX_RATIONALE_BYTES = 1000;
    uint256 private constant MAX_RESEARCH_ENTRIES = 8;
    uint256 private constant REVIEW_MAJORITY = 4;

    /// @notice Parses a screening answer. Only `Failed` dismisses a case, since a respondent loses nothing by ignoring
    /// an admitted one.
    /// @param answer The model's raw answer.
    function readScreening(bytes calldata answer) external pure returns (CheckResult) {
        bytes32 decision = _readKeyword(_parseAnswer(answer).get("decision"));
        if (decision == "DISMISS") return CheckResult.Failed;
        return decision == "ADMIT" ? CheckResult.Passed : CheckResult.Malformed;
    }

    /// @notice Parses a snapshot answer.
    /// @param answer The agent's raw answer.
    /// @return checkResult `Passed` if the agent reports the passage, which `containsPassage` then checks. `Failed`
    /// for an unreadable page.
    /// @return excerpt The excerpt on one line, truncated to 2,000 characters. Empty unless it passed.
    function readSnapshot(bytes calldata answer) external pure returns (CheckResult checkResult, bytes memory excerpt) {
        JsonValue memory reply = _parseAnswer(answer);
        bytes32 status = _readKeyword(reply.get("status"));
        if (status == "ABSENT") return (CheckResult.Absent, "");
        if (status == "UNREADABLE") return (CheckResult.Failed, "");
        if (status != "FOUND") return (CheckResult.Malformed, "");

        excerpt = reply.get("excerpt").asString();
        uint256 end = MAX_RAW_EXCERPT_BYTES;
        while (excerpt.byteAt(end) & 0xc0 == 0x80) --end;
        excerpt = Escape.truncateLine(LibBytes.slice(excerpt, 0, end), MAX_SNAPSHOT_BYTES);
        end = 0;
        unchecked {
            for (uint256 count; end < excerpt.length; ++end) {
                if (excerpt.byteAt(end) & 0xc0 != 0x80 && ++count > SNAPSHOT_CHARACTERS) break;
            }
        }
        excerpt = LibBytes.slice(excerpt, 0, end).trim();
    }

    /// @notice Checks whether an excerpt contains an exhibit's passage.
    /// @param passage The passage that the agent was asked to find.
    /// @param excerpt As `readSnapshot` returns it.
    function containsPassage(bytes memory passage, bytes memory excerpt) external pure returns (bool) {
        return Quotation.appearsIn(Quotation.normalize(passage), excerpt);
    }

    /// @notice Parses the dossier of the court's research.
    /// @param answer The agent's raw answer.
    /// @return checkResult `Malformed` if it has no entries.
    /// @return encodedFindings An ABI-encoded `FiledExhibit[]`: those of its first eight entries that name a passage.
    function readResearch(bytes calldata answer)
        external
        pure
        returns (CheckResult checkResult, bytes memory encodedFindings)
    {
        JsonValue[] memory entries = _parseAnswer(answer).get("entries").asArray();
        if (entries.length == 0) return (CheckResult.Malformed, "");
        FiledExhibit[] memory findings = new FiledExhibit[](MAX_RESEARCH_ENTRIES);
        uint256 count;
        for (uint256 i; i < entries.length && i < MAX_RESEARCH_ENTRIES; ++i) {
            FiledExhibit memory finding = findings[count];
            finding.url = entries[i].get("source").asString();
            finding.passage = entries[i].get("text").asString();
            if (_readKeyword(entries[i].get("id")) == "NO-EVIDENCE" || !Source.isUrl(finding.url)) continue;
            if (Quotation.normalize(finding.passage).length < Quotation.MIN_BYTES) continue;
            finding.passage = finding.passage.toSingleLine();
            ++count;
        }
        assembly ("memory-safe") {
            mstore(findings, count)
        }
        encodedFindings = abi.encode(findings);
    }

    /// @notice Parses an extraction's answer.
    /// @param answer The model's raw answer.
    /// @return checkResult `Malformed` unless it lists only numbers from 1 to 255.
    /// @return ranking One byte for each number.
    function readRanking(bytes calldata answer) external pure returns (CheckResult checkResult, bytes memory ranking) {
        JsonValue memory list = _parseAnswer(answer).get("passages");
        if (list.kind != JsonKind.Array) return (CheckResult.Malformed, "");
        ranking = new bytes(list.items.length);
        for (uint256 i; i < ranking.length; ++i) {
            uint256 number = list.items[i].asInteger();
            if (number == 0 || number > type(uint8).max) return (CheckResult.Malformed, "");
            ranking.setByte(i, number);
        }
    }

    /// @notice Returns the start of the rationale in a judge's answer, on one line.
    /// @param answer The judge's raw answer.
    function readRationale(bytes calldata answer) external pure returns (bytes memory) {
        return Escape.truncateLine(_parseAnswer(answer).get("rationale").asString(), MAX_RATIONALE_BYTES);
    }

    /// @notice Parses a seat's answer. A vote that finds the evidence insufficient needs no quote.
    /// @param answer The model's raw answer.
    /// @param params The case's parameters.
    /// @param hasInvalidClaim Whether `INVALID_MARKET` may be named.
    /// @return vote A result in a market case, otherwise a `Ruling`; or `MALFORMED_VOTE` or `UNQUOTED_VOTE`.
    /// @return quote The normalized quote. Optional for `UNRESOLVABLE` and `TOO_EARLY`, empty for `Inconclusive`.
    /// @return reasons The start of the reasons, on one line. Empty in a market case, where no prompt reads them.
    function readVote(bytes calldata answer, CaseParams memory params, bool hasInvalidClaim)
        external
        pure
        returns (uint8 vote, bytes memory quote, bytes memory reasons)
    {
        JsonValue memory reply = _parseAnswer(answer);
        vote = _readChoice(reply, params, hasInvalidClaim);
        if (vote == MALFORMED_VOTE) return (vote, "", "");
        if (params.marketId != 0 || vote != uint8(Ruling.Inconclusive)) {
            quote = Quotation.normalize(reply.get("quote").asString());
            if (quote.length == 0 && vote <= INVALID_MARKET) return (UNQUOTED_VOTE, "", "");
        }
        if (params.marketId == 0) reasons = Escape.truncateLine(reply.get("reasons").asString(), MAX_REASONS_BYTES);
    }

    /// @notice Checks whether a text contains a quote.
    /// @param quote As `readVote` returns it.
    /// @param text On one line.
    function containsQuote(bytes memory quote, bytes memory text) external pure returns (bool) {
        return Quotation.appearsIn(quote, text);
    }

    /// @notice Counts a panel's votes.
    /// @param votes One for each seat.
    /// @param params The case's parameters.
    /// @param standing The ruling in effect, which a review without a majority keeps.
    /// @param isComplete Whether no seat can still answer.
    /// @return ruling `None` if the panel is not complete and has no majority yet.
    /// @return result In a market case, the result that the ruling names.
    function tallyVotes(SeatVote[] memory votes, CaseParams memory params, Ruling standing, bool isComplete)
        external
        pure
        returns (Ruling ruling, uint8 result)
    {
        uint256 required = votes.length == FIRST_PANEL_SEATS ? FIRST_PANEL_SEATS : REVIEW_MAJORITY;
        result = params.verdictOutcome;
        for (uint256 i; i < votes.length; ++i) {
            uint8 vote = votes[i].outcome;
            if (!votes[i].isCast || !Panel.hasMajority(votes, vote, required, params.executorCount)) continue;
            // A seat that is asked again could still withdraw its executor's support, so until then seats count too.
            if (!isComplete && !Panel.hasMajority(votes, vote, required, 0)) continue;
            if (params.marketId == 0) return (Ruling(vote), result);
            return (vote == result ? Ruling.Respondent : Ruling.Claimant, vote);
        }
        if (!isComplete) return (Ruling.None, result);

        uint8 voidResult = params.isEarly ? TOO_EARLY : UNRESOLVABLE;
        if (params.marketId != 0 && voidResult != result) {
            for (uint256 i; i < votes.length; ++i) {
                if (votes[i].outcome != result) votes[i].outcome = voidResult;
            }
            if (Panel.hasMajority(votes, voidResult, required, params.executorCount)) {
                return (Ruling.Claimant, voidResult);
            }
        }
        ruling = standing == Ruling.None ? Ruling.Inconclusive : standing;
    }

    function _readChoice(JsonValue memory reply, CaseParams memory params, bool hasInvalidClaim)
        private
        pure
        returns (uint8)
    {
        if (params.marketId == 0) {
            bytes32 label = _readKeyword(reply.get("ruling"));
            if (label == "CLAIMANT") return uint8(Ruling.Claimant);
            if (label == "RESPONDENT") return uint8(Ruling.Respondent);
            return label == "INCONCLUSIVE" ? uint8(Ruling.Inconclusive) : MALFORMED_VOTE;
        }
        uint256 number = reply.get("outcome").asInteger();
        // forge-lint: disable-next-line(unsafe-typecast)
        if (number < params.outcomeCount) return uint8(number);
        if (number == params.outcomeCount) return params.isEarly ? TOO_EARLY : UNRESOLVABLE;
        return hasInvalidClaim && number == params.outcomeCount + 1 ? INVALID_MARKET : MALFORMED_VOTE;
    }

    /// @return root Has no members if the answer is not JSON.
    function _parseAnswer(bytes calldata answer) private pure returns (JsonValue memory root) {
        (JsonError errorCode, JsonValue memory parsed) = Json.parseReply(answer);
        if (errorCode == JsonError.None) return parsed;
    }

    /// @dev Returns `value` in upper case, or zero if it is not a string of at most 31 bytes.
    function _readKeyword(JsonValue memory value) private pure returns (bytes32) {
        bytes memory text = value.asString();
        if (text.length > 31 || !Text.consistsOf(text, ~uint256(1))) return 0;
        return LibString.toSmallString(LibString.upper(string(text)));
    }
}
