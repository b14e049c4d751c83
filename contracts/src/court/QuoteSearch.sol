// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Blob} from "../libraries/Blob.sol";
import {INVALID_MARKET} from "../types/Case.sol";
import {QuotableText} from "../types/Record.sol";
import {Contributions} from "./Contributions.sol";
import {CourtPrompts, PromptContext} from "./CourtPrompts.sol";
import {CourtRules} from "./CourtRules.sol";

/// @notice Searches a case's record for a seat's quote, over as many calls as its gas requires.
abstract contract QuoteSearch is Contributions {
    /// @notice An answer that has been parsed, and the progress of the search for its quote.
    struct ParsedAnswer {
        bool isParsed;
        uint8 code;
        /// @dev A blob, as in `Reading`.
        address text;
        /// @dev Whether the search is in the market's terms, which precede the record.
        bool isAtTerms;
        bool isQuoteFound;
        /// @dev Whether the search goes on after a match, to find the earliest challenger's exhibit with the quote.
        bool isRewarding;
        /// @dev A blob, or zero if the answer needs no quote.
        address quote;
        uint32 textIndex;
        /// @dev The number of that exhibit's submission, or zero.
        uint32 submissionNumber;
    }

    /// @dev `processAnswer` leaves the rest to its next call if it has used more before a list of texts or a task's
    /// completion, and before the search of one text. They count gas used, so a caller's gas limit does not decide it.
    uint256 internal constant MAX_GAS_BEFORE_PHASE = 3_000_000;
    uint256 private constant MAX_GAS_BEFORE_SEARCH = 7_000_000;

    /// @notice The deployment's `CourtRules`.
    CourtRules public immutable RULES;
    /// @notice The deployment's `CourtPrompts`.
    CourtPrompts public immutable COURT_PROMPTS;

    constructor(CourtRules rules, CourtPrompts prompts) {
        RULES = rules;
        COURT_PROMPTS = prompts;
    }

    /// @dev Searches the record. For `INVALID_MARKET` the terms come first, so that a copy of them earns no share.
    /// @param hasProgress Whether this call has done any work yet. If not, it searches at least one text.
    /// @return isComplete False if the search needs another call.
    function _searchQuote(PromptContext memory context, ParsedAnswer memory parsed, uint256 startGas, bool hasProgress)
        internal
        view
        returns (bool isComplete)
    {
        bytes memory quote = Blob.read(parsed.quote);
        while (true) {
            QuotableText[] memory texts = parsed.isAtTerms
                ? COURT_PROMPTS.listTermsTexts(context.params.marketId)
                : COURT_PROMPTS.listQuotableTexts(context, parsed.code == INVALID_MARKET);
            for (; parsed.textIndex < texts.length; ++parsed.textIndex) {
                if (hasProgress && startGas - gasleft() > MAX_GAS_BEFORE_SEARCH) return false;
                hasProgress = true;
                if (_searchText(context.caseId, parsed, quote, texts[parsed.textIndex])) return true;
            }
            if (!parsed.isAtTerms) return true;
            (parsed.isAtTerms, parsed.textIndex) = (false, 0);
            if (startGas - gasleft() > MAX_GAS_BEFORE_PHASE) return false;
        }
    }

    /// @dev The earliest filing is credited, so that no later copy, on either side, can take the credit for an exhibit.
    /// The terms, the framework and the cited entries come first, and a quote from them credits nobody.
    /// @return isComplete Whether no later text can change `parsed`.
    function _searchText(uint256 caseId, ParsedAnswer memory parsed, bytes memory quote, QuotableText memory text)
        private
        view
        returns (bool isComplete)
    {
        uint32 number = text.submissionNumber;
        bool isCredited = parsed.isRewarding && (parsed.submissionNumber == 0 || number < parsed.submissionNumber)
            && _isChallenger(caseId, number);
        if ((parsed.isQuoteFound && !isCredited) || !RULES.containsQuote(quote, text.text)) return false;
        parsed.isQuoteFound = true;
        if (isCredited) parsed.submissionNumber = number;
        return !parsed.isRewarding || number == 0;
    }
}
