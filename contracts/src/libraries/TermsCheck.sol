// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {PartSizes} from "../interfaces/IFrameworkRegistry.sol";
import {IPrompts, TermsField, TextError} from "../interfaces/IPrompts.sol";
import {SharedBudget} from "../resolution/SharedBudget.sol";
import {Budgets} from "../types/Budgets.sol";
import {Terms} from "../types/Terms.sol";
import {Escape} from "./Escape.sol";
import {Invisible} from "./Invisible.sol";
import {Source} from "./Source.sol";
import {ASCII, CONTROLS, Text} from "./Text.sol";

/// @notice Validates the texts of a market's terms against the prompt rules and size limits.
/// @dev Every market's creator pays for this, so it adds up sizes instead of rendering the prompts.
library TermsCheck {
    using Text for bytes;
    using Text for uint256;

    uint256 private constant MAX_TOPIC_BYTES = 32;
    uint256 private constant MAX_MODEL_BYTES = 96;
    uint256 private constant MAX_NAME_BYTES = 64;
    uint256 private constant MAX_ITEMS = 32;
    uint256 private constant MAX_SOURCES = 32;
    uint256 private constant UNBOUNDED = type(uint256).max;

    /// @dev The bytes of `Render.renderMarket` in a chat message, excluding the texts and the lines of outcomes and
    /// subjects.
    uint256 private constant MARKET_FRAME = 182;

    /// @dev Bytes that are always valid and never escaped. The underscore is excluded because `SECRET_NAME` contains
    /// it.
    uint256 private constant UNCHECKED_BYTES = ASCII & ~(CONTROLS | Escape.CHAT_SPECIALS | 1 << 0x5f);

    function check(Terms calldata terms, PartSizes calldata framework, Budgets calldata budgets) internal pure {
        unchecked {
            uint256 market = MARKET_FRAME + _checkText(TermsField.Question, 0, bytes(terms.question), UNBOUNDED);
            market += _checkText(TermsField.Criteria, 0, bytes(terms.criteria), UNBOUNDED);
            _checkText(TermsField.Topic, 0, bytes(terms.topic), MAX_TOPIC_BYTES);
            market += _checkList(TermsField.Outcomes, terms.outcomes, 2, MAX_ITEMS)
            + _getNumberingBytes(terms.outcomes.length);
            uint256 sources = _checkList(TermsField.SourceAllowlist, terms.sourceAllowlist, 1, MAX_SOURCES);
            market += _checkText(TermsField.DossierPathPrefix, 0, bytes(terms.dossierPathPrefix), MAX_NAME_BYTES);
            market += _checkList(TermsField.DossierSubjects, terms.dossierSubjects, 1, MAX_ITEMS);
            _checkText(TermsField.Model, 0, bytes(terms.model), MAX_MODEL_BYTES);

            market += 2 * terms.dossierSubjects.length;
            sources += terms.sourceAllowlist.length;
            uint256 excess = SharedBudget.getExcessBytes(market, sources, framework, budgets);
            if (excess != 0) revert IPrompts.OverBudget(excess);
        }
    }

    /// @notice Scans `text` once, and returns its first error and its size in a chat message.
    function scanText(bytes memory text, bool multiline) internal pure returns (TextError cause, uint256 size) {
        size = text.length;
        uint256 skippable = UNCHECKED_BYTES;
        unchecked {
            for (uint256 i;; ++i) {
                i = text.skip(text.skipPlainWords(i), skippable);
                if (i == text.length) {
                    bool hasInvisible = skippable != UNCHECKED_BYTES && Invisible.occursIn(text);
                    return (hasInvisible ? TextError.InvisibleCharacter : TextError.None, size);
                }
                uint256 char = text.byteAt(i);
                if (char >= 0x80) {
                    if (!text.isUtf8()) return (TextError.NotUtf8, 0);
                    skippable |= ~ASCII;
                } else if (char == 0x5f) {
                    if (i >= 3 && text.hasAt(i - 3, Escape.SECRET_NAME)) return (TextError.SecretName, 0);
                } else if (char.isInSet(CONTROLS) && !(multiline && char == 0x0a)) {
                    return (TextError.ControlCharacter, 0);
                } else {
                    size += Escape.getEscapeOverhead(char);
                }
            }
        }
    }

    function _checkText(TermsField field, uint256 index, bytes memory text, uint256 max)
        private
        pure
        returns (uint256 size)
    {
        bool isMultiline = field == TermsField.Criteria;
        if (text.length == 0) {
            _require(isMultiline || field == TermsField.Topic, field, index, TextError.Empty);
            return 0;
        }
        TextError cause;
        (cause, size) = scanText(text, isMultiline);
        _require(cause == TextError.None, field, index, cause);
        _require(size <= max, field, index, TextError.TooLong);
        bool padded = text.byteAt(0) == 0x20 || text.byteAt(text.length - 1) == 0x20;
        _require(isMultiline || !padded, field, index, TextError.Padded);
    }

    function _checkList(TermsField field, string[] calldata items, uint256 min, uint256 max)
        private
        pure
        returns (uint256 size)
    {
        if (items.length < min || items.length > max) revert IPrompts.BadCount(field, items.length, min, max);
        bytes32[] memory seen = new bytes32[](items.length);
        bool sources = field == TermsField.SourceAllowlist;
        for (uint256 i; i < items.length; ++i) {
            bytes memory item = bytes(items[i]);
            size += _checkText(field, i, item, sources ? Source.MAX_BYTES : MAX_NAME_BYTES);
            // Sources are compared case-sensitively, and names case-insensitively.
            bytes32 key = keccak256(sources ? item : bytes(LibString.lower(string(item))));
            for (uint256 j; j < i; ++j) {
                _require(seen[j] != key, field, i, TextError.Repeated);
            }
            seen[i] = key;

            if (sources) {
                _require(Source.isPrefix(item), field, i, TextError.NotSourcePrefix);
            } else if (field == TermsField.DossierSubjects) {
                _require(item.consistsOf(~uint256(1 << 0x7c)), field, i, TextError.Separator);
            } else {
                bool reversed = items.length == 2 && seen[0] == keccak256("yes") && key == keccak256("no");
                bool isReserved = key == keccak256("unresolvable") || key == keccak256("too early");
                _require(!reversed && !isReserved, field, i, TextError.Misleading);
            }
        }
    }

    /// @dev Each outcome's number, colon, space and line break, with one more line for unresolvable.
    function _getNumberingBytes(uint256 outcomes) private pure returns (uint256) {
        return 5 * (outcomes + 1) + (outcomes < 10 ? 0 : outcomes - 9);
    }

    function _require(bool condition, TermsField field, uint256 index, TextError cause) private pure {
        if (!condition) revert IPrompts.BadText(field, index, cause);
    }
}
