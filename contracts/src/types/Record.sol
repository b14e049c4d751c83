// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice A part of a case's record. Each has its own share of a panel's prompt, so that no number of filings in one
/// can displace another. In a two-party case, "against" is the claimant's side.
enum Section {
    Framework,
    Research,
    EvidenceFor,
    EvidenceAgainst,
    ArgumentsFor,
    ArgumentsAgainst
}

uint256 constant SECTION_COUNT = 6;

/// @notice What a quote from a line can support.
enum LineKind {
    /// Nothing.
    Argument,
    /// Any ruling.
    Evidence,
    /// Only `INVALID_MARKET`.
    Context
}

/// @notice One line of a prompt's record.
struct Line {
    /// @dev `id | kind | origin | `. It needs no escaping.
    bytes label;
    /// @dev On one line, and not escaped.
    bytes text;
    LineKind kind;
    bool isStartCut;
    bool isEndCut;
}

/// @notice A page that the court reads, and the passage that it looks for.
struct FiledExhibit {
    bytes url;
    bytes passage;
    /// @dev One plus the index of the dossier entry that it checks, or zero.
    uint8 entryNumber;
    /// @dev Whether the page is outside the market's allowlist.
    bool isUnlisted;
}

/// @notice What a case's submissions and jobs have established.
struct Findings {
    /// @dev Includes the court's research.
    uint32 submissionCount;
    /// @dev Bit N is set if the page of dossier entry N has been read, or is being read.
    uint32 checkedEntries;
    uint32 struckEntries;
    uint32 unreadableEntries;
    bool hasInvalidClaim;
    /// @dev Two-party cases: bit `3 * role + index` is set if that exhibit's page has changed since its snapshot.
    uint8 changedExhibits;
    bool isFrivolous;
    bool hasUnreadableExhibit;
    /// @dev Two-party cases: a blob of the reasons that the first panel's first seat gave.
    address reasons;
}

/// @notice What every panel and extraction of a case reads besides the record.
struct Brief {
    /// @dev The market and its verdict, or the claim, escaped for a chat message.
    bytes head;
    /// @dev The lines of the results that a seat may name, escaped. Empty in a two-party case.
    bytes[] options;
    /// @dev The entries that the verdict cites.
    Line[] citedLines;
}

/// @notice A text that a seat may quote.
struct QuotableText {
    bytes text;
    /// @dev One plus the index of the submission whose exhibit it is from, or zero.
    uint32 submissionNumber;
}
