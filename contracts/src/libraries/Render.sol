// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DateTimeLib} from "solady/utils/DateTimeLib.sol";
import {DynamicBufferLib} from "solady/utils/DynamicBufferLib.sol";
import {LibString} from "solady/utils/LibString.sol";

import {Terms} from "../types/Terms.sol";
import {Escape} from "./Escape.sol";
import {Panel} from "./Panel.sol";

/// @notice The format of a prompt, which determines how text is escaped and how a line break is written.
enum PromptFormat {
    Agent,
    Chat
}

/// @notice Renders the sections that prompts share. `TermsCheck` computes their size without rendering them.
library Render {
    /// @notice Question, criteria and outcomes: the part of a market that a court sees too.
    function renderQuestion(Terms calldata terms, PromptFormat format) internal pure returns (bytes memory) {
        bytes memory labels = joinLines(renderOutcomeLines(terms, "Unresolvable", format), 0);
        return bytes.concat(renderWording(terms, format), renderSection("outcomes", labels, format));
    }

    function renderMarket(Terms calldata terms, PromptFormat format) internal pure returns (bytes memory) {
        return bytes.concat(renderQuestion(terms, format), renderContext(terms, format));
    }

    /// @notice The question and the criteria.
    function renderWording(Terms calldata terms, PromptFormat format) internal pure returns (bytes memory) {
        return bytes.concat(
            renderField("question", bytes(terms.question), format),
            renderField("criteria", bytes(terms.criteria), format)
        );
    }

    /// @notice One numbered line for each outcome, and one more for `lastLabel`.
    function renderOutcomeLines(Terms calldata terms, bytes memory lastLabel, PromptFormat format)
        internal
        pure
        returns (bytes[] memory lines)
    {
        lines = new bytes[](terms.outcomes.length + 1);
        for (uint256 i; i < lines.length; ++i) {
            bytes memory label = i < terms.outcomes.length ? bytes(terms.outcomes[i]) : lastLabel;
            lines[i] = renderLine(bytes.concat(renderNumber(i), ": ", label), format);
        }
    }

    /// @notice The close, the subjects and the citation prefix.
    function renderContext(Terms calldata terms, PromptFormat format) internal pure returns (bytes memory) {
        return bytes.concat(
            renderAsOf(terms, format),
            renderSection("subjects", renderLines(terms.dossierSubjects, format), format),
            renderField("citation_prefix", bytes(terms.dossierPathPrefix), format)
        );
    }

    /// @notice Concatenates `lines` in the order in which `seat` reads them.
    function joinLines(bytes[] memory lines, uint256 seat) internal pure returns (bytes memory) {
        DynamicBufferLib.DynamicBuffer memory body;
        for (uint256 i; i < lines.length; ++i) {
            DynamicBufferLib.p(body, lines[Panel.getPermutedIndex(seat, i, lines.length)]);
        }
        return body.data;
    }

    function renderAsOf(Terms calldata terms, PromptFormat format) internal pure returns (bytes memory) {
        return renderField("as_of", formatIsoTime(terms.resolutionTime), format);
    }

    /// @notice Renders `text` escaped and enclosed in `tag`, followed by a line break.
    function renderField(bytes memory tag, bytes memory text, PromptFormat format)
        internal
        pure
        returns (bytes memory)
    {
        return bytes.concat("<", tag, ">", _escape(text, format), "</", tag, ">", _getLineBreak(format));
    }

    /// @param body Whole lines, escaped already.
    function renderSection(bytes memory tag, bytes memory body, PromptFormat format)
        internal
        pure
        returns (bytes memory)
    {
        return bytes.concat("<", tag, ">", _getLineBreak(format), body, "</", tag, ">", _getLineBreak(format));
    }

    function renderLine(bytes memory text, PromptFormat format) internal pure returns (bytes memory) {
        return bytes.concat(_escape(text, format), _getLineBreak(format));
    }

    function renderLines(string[] calldata texts, PromptFormat format) internal pure returns (bytes memory body) {
        for (uint256 i; i < texts.length; ++i) {
            body = bytes.concat(body, renderLine(bytes(texts[i]), format));
        }
    }

    /// @dev Both contents are escaped for chat already.
    function renderMessages(bytes memory system, bytes memory user) internal pure returns (string memory) {
        return
            string(bytes.concat('[{"role":"system","content":"', system, '"},{"role":"user","content":"', user, '"}]'));
    }

    function renderNumber(uint256 value) internal pure returns (bytes memory) {
        return bytes(LibString.toString(value));
    }

    /// @notice Formats `timestamp` as YYYY-MM-DD.
    function formatDate(uint32 timestamp) internal pure returns (bytes memory) {
        (uint256 year, uint256 month, uint256 day) = DateTimeLib.timestampToDate(timestamp);
        return bytes.concat(renderNumber(year), "-", _formatTwoDigits(month), "-", _formatTwoDigits(day));
    }

    function _escape(bytes memory text, PromptFormat format) private pure returns (bytes memory) {
        return format == PromptFormat.Chat ? Escape.escapeChat(text) : Escape.escapePlain(text);
    }

    function _getLineBreak(PromptFormat format) private pure returns (bytes memory) {
        return format == PromptFormat.Chat ? bytes("\\n") : bytes("\n");
    }

    function formatIsoTime(uint32 timestamp) internal pure returns (bytes memory) {
        return bytes.concat(
            formatDate(timestamp),
            "T",
            _formatTwoDigits(timestamp / 1 hours % 24),
            ":",
            _formatTwoDigits(timestamp / 1 minutes % 60),
            ":",
            _formatTwoDigits(timestamp % 60),
            "Z"
        );
    }

    function _formatTwoDigits(uint256 value) private pure returns (bytes memory) {
        return value < 10 ? bytes.concat("0", renderNumber(value)) : renderNumber(value);
    }
}
