// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {AnswerReport, ICaseReader, IClerk, SlotSet} from "../interfaces/IClerk.sol";
import {IOracle, Request} from "../interfaces/IOracle.sol";
import {Blob} from "../libraries/Blob.sol";
import {Panel, SeatVote} from "../libraries/Panel.sol";
import {
    Case,
    CheckResult,
    CloseReason,
    FIRST_PANEL_SEATS,
    Filing,
    INVALID_MARKET,
    MALFORMED_VOTE,
    REVIEW_PANEL_SEATS,
    Ruling,
    SLOTS_PER_SUBMISSION,
    Task,
    TaskKind,
    TaskState,
    UNQUOTED_VOTE
} from "../types/Case.sol";
import {FiledExhibit, Findings, LineKind, Section} from "../types/Record.sol";
import {RewardShare} from "../types/Settlement.sol";
import {Briefs} from "./Briefs.sol";
import {CaseRecords} from "./CaseRecords.sol";
import {CourtPrompts, PromptContext, Refusal} from "./CourtPrompts.sol";
import {CourtRules} from "./CourtRules.sol";
import {Filings} from "./Filings.sol";
import {QuoteSearch} from "./QuoteSearch.sol";
import {Reading, Readings} from "./Readings.sol";

/// @notice See `IClerk`.
/// @dev With three or more trusted executors, no snapshot or extraction rests on the answer of one.
contract Clerk is IClerk, QuoteSearch {
    using SafeCastLib for uint256;

    uint32 private constant MAX_TOKENS = 8192;
    uint16 private constant AGENT_TURNS = 16;
    uint256 private constant EXHIBITS_PER_PARTY = 3;
    /// @dev A seat's first retries prefer an executor without another seat, even the one that failed. Otherwise one
    /// failed job could leave so few executors on a panel that another has a veto.
    uint256 private constant EXCLUSIVE_TRIES = 4;

    /// @notice The deployment's `Hearings`.
    ICaseReader public immutable HEARINGS;
    /// @notice The deployment's back end.
    IOracle public immutable ORACLE;
    /// @notice The deployment's `Filings`.
    Filings public immutable FILINGS;
    /// @notice The deployment's `Briefs`.
    Briefs public immutable BRIEFS;
    /// @notice The deployment's `CaseRecords`.
    CaseRecords public immutable RECORDS;

    mapping(uint256 caseId => mapping(TaskKind => mapping(uint256 slot => Reading[]))) private _readings;
    /// @dev The blob of each exhibit's excerpt, where its passage was found.
    mapping(uint256 caseId => mapping(uint256 slot => address)) private _excerpts;
    /// @dev How many of the framework, the judge's rationale and the sources have been added to the record.
    mapping(uint256 caseId => uint256) private _preparedCounts;
    /// @dev The number of executors that the latest panel's tally counts. See `_updatePanelExecutorCount`.
    mapping(uint256 caseId => uint8) private _panelExecutorCounts;
    /// @dev The answers that need another call, by the hash of the task and the answer's blob.
    mapping(bytes32 key => ParsedAnswer) private _unfinishedAnswers;

    modifier onlyHearings() {
        if (msg.sender != address(HEARINGS)) revert NotHearings(msg.sender);
        _;
    }

    /// @param hearings The `Hearings`.
    /// @param filings The `Filings`, which names the back end.
    /// @param rules The `CourtRules`.
    /// @param prompts The `CourtPrompts`, which names the `Briefs` and the `CaseRecords`.
    constructor(ICaseReader hearings, Filings filings, CourtRules rules, CourtPrompts prompts)
        QuoteSearch(rules, prompts)
    {
        HEARINGS = hearings;
        ORACLE = filings.ORACLE();
        FILINGS = filings;
        BRIEFS = prompts.BRIEFS();
        RECORDS = prompts.RECORDS();
    }

    /// @inheritdoc IClerk
    function addSubmission(uint256 caseId, address party, uint8 result, Filing calldata filing)
        external
        onlyHearings
        returns (SlotSet memory slots)
    {
        Case memory caseData = _getCase(caseId);
        slots = RECORDS.addSubmission(caseId, caseData.params, party, result, [filing.pleading, filing.exhibits]);
        if (caseData.params.marketId == 0 || result == caseData.params.verdictOutcome) return slots;
        Challenger memory challenger = Challenger(party, Math.min(filing.refund, type(uint88).max).toUint88(), result);
        _addChallenger(caseId, _toSubmissionNumber(slots.first), challenger, caseData.appellant != address(0));
    }

    /// @inheritdoc IClerk
    function processAnswer(uint256 caseId, TaskKind taskKind, uint32 slot, address answer, address executor)
        external
        onlyHearings
        returns (AnswerReport memory report)
    {
        PromptContext memory context = _getContext(caseId);
        ParsedAnswer memory parsed = _advanceAnswer(context, taskKind, slot, answer, report);
        if (report.isUnfinished) return report;

        if (_isPageTask(taskKind)) report.digest = _checkExcerpt(caseId, taskKind, slot, parsed);
        else if (_isSeat(taskKind)) report.digest = bytes32(_updatePanelExecutorCount(context, taskKind, executor));
        report.code = parsed.code;
        if (parsed.quote != address(0) && !parsed.isQuoteFound && parsed.code <= INVALID_MARKET) {
            report.code = UNQUOTED_VOTE;
        }
        report.isMalformed = _isSeat(taskKind)
            ? report.code == MALFORMED_VOTE || report.code == UNQUOTED_VOTE
            : report.code == uint8(CheckResult.Malformed);
        if (report.isMalformed) return report;

        if (parsed.submissionNumber != 0) _recordQuote(caseId, parsed.submissionNumber);
        Reading[] storage readings = _readings[caseId][taskKind][slot];
        readings.push(Reading({executor: executor, code: report.code, text: parsed.text}));
        report.isSufficient = Readings.isSufficient(readings, taskKind, context.params.executorCount);
    }

    /// @inheritdoc IClerk
    function finishTask(uint256 caseId, TaskKind taskKind, uint32 slot) external onlyHearings {
        Reading[] memory readings = _readings[caseId][taskKind][slot];
        if (taskKind == TaskKind.Snapshot) {
            Reading memory chosen = Readings.chooseSnapshot(readings, _getCase(caseId).params.executorCount);
            _excerpts[caseId][slot] = chosen.text;
            _recordSnapshot(caseId, slot, CheckResult(chosen.code));
            return RECORDS.addSnapshot(caseId, slot, CheckResult(chosen.code), chosen.text);
        }
        if (taskKind == TaskKind.Extraction) {
            return RECORDS.applyRanking(caseId, slot, Readings.mergeRankings(readings));
        }
        if (readings.length == 0) return;

        bool hasFailed = readings[0].code == uint8(CheckResult.Failed);
        uint8 changedExhibits;
        if (taskKind == TaskKind.Recheck && hasFailed) {
            // forge-lint: disable-next-line(unsafe-typecast)
            changedExhibits =
                uint8(2 ** (slot / SLOTS_PER_SUBMISSION * EXHIBITS_PER_PARTY + slot % SLOTS_PER_SUBMISSION));
        }
        RECORDS.addFindings(caseId, taskKind == TaskKind.Screen && hasFailed, changedExhibits, readings[0].text);
    }

    /// @inheritdoc IClerk
    function prepareRecord(uint256 caseId) external onlyHearings returns (bool isReady) {
        if (RECORDS.splitDocument(caseId)) return false;
        PromptContext memory context = _getContext(caseId);
        uint256 marketId = context.params.marketId;
        uint256 index = _preparedCounts[caseId];
        isReady = marketId == 0 || index >= (context.findings.hasInvalidClaim ? 3 : 2);
        if (isReady) {
            RECORDS.setLimits(caseId, COURT_PROMPTS.getRecordLimits(context, ORACLE.budgets().messages));
            return isReady;
        }
        _preparedCounts[caseId] = index + 1;
        (Section section, LineKind kind) = (Section.Framework, LineKind.Context);
        bytes memory label;
        bytes memory text;
        if (index == 0) {
            (label, text) = ("f1 | context | framework | ", BRIEFS.getJudgeText(marketId));
        } else if (index == 1) {
            (section, kind) = (Section.ArgumentsFor, LineKind.Argument);
            (label, text) = ("j1 | argument | judge | ", RULES.readRationale(BRIEFS.getLeadAnswer(marketId)));
        } else {
            (label, text) = ("f2 | context | sources | ", BRIEFS.getSourcesText(marketId));
        }
        RECORDS.addDocument(caseId, section, kind, label, text);
    }

    /// @inheritdoc IClerk
    function planExtraction(uint256 caseId, bool canStartPass) external onlyHearings returns (bool, uint256) {
        return RECORDS.planExtraction(caseId, canStartPass);
    }

    /// @inheritdoc IClerk
    function tallyVotes(uint256 caseId, TaskKind panel, bool isComplete) external view returns (Ruling, uint8) {
        Case memory caseData = _getCase(caseId);
        caseData.params.executorCount = _panelExecutorCounts[caseId];
        return RULES.tallyVotes(_listVotes(caseId, panel), caseData.params, caseData.ruling, isComplete);
    }

    /// @inheritdoc IClerk
    function buildRequest(uint256 caseId, Task memory task, uint64 seed)
        external
        view
        returns (Request memory request)
    {
        PromptContext memory context = _getContext(caseId);
        (request.model, request.cliType) = BRIEFS.getModel(context.params.marketId, context.claim);
        (request.prompt, request.seed, request.maxTokens) = (_buildPrompt(context, task), seed, MAX_TOKENS);
        if (_isPageTask(task.taskKind) || task.taskKind == TaskKind.Research) request.maxTurns = AGENT_TURNS;
    }

    /// @inheritdoc IClerk
    function prepareJob(uint256 caseId, Task memory task)
        external
        view
        returns (bytes32 promptHash, address[] memory excluded)
    {
        PromptContext memory context = _getContext(caseId);
        promptHash = keccak256(bytes(_buildPrompt(context, task)));
        Reading[] storage readings = _readings[caseId][task.taskKind][task.slot];
        excluded = new address[](REVIEW_PANEL_SEATS + 1);
        for (uint256 i; i < readings.length; ++i) {
            excluded[i] = readings[i].executor;
        }
        // With two readings, excluding a third executor could exclude all of them, which the oracle would ignore.
        bool isSeat = _isSeat(task.taskKind);
        bool keepsExecutor = isSeat ? task.tryCount < EXCLUSIVE_TRIES : readings.length >= 2;
        if (task.jobId != 0 && !keepsExecutor) excluded[REVIEW_PANEL_SEATS] = _getExecutor(task.jobId);
        if (!isSeat) return (promptHash, excluded);

        uint256 executorCount = Math.min(context.params.executorCount, ORACLE.getTrustedExecutorCount());
        if (task.tryCount != 0 && keepsExecutor && executorCount > Panel.MIN_EXECUTORS) {
            executorCount = type(uint8).max;
        }
        address[] memory saturated = _listSaturatedExecutors(caseId, task.taskKind, executorCount);
        for (uint256 i; i < saturated.length; ++i) {
            excluded[i] = saturated[i];
        }
    }

    /// @inheritdoc IClerk
    function getDismissal(uint256 caseId) external view returns (CloseReason) {
        Findings memory findings = _getContext(caseId).findings;
        if (findings.isFrivolous) return CloseReason.Frivolous;
        return findings.hasUnreadableExhibit ? CloseReason.Unreadable : CloseReason.None;
    }

    /// @inheritdoc IClerk
    function hasInvalidClaimEvidence(uint256 caseId) external view returns (bool) {
        return _contributions[caseId].hasInvalidClaimEvidence;
    }

    /// @inheritdoc IClerk
    function listRewardShares(uint256 caseId) external view returns (RewardShare[] memory) {
        return _listShares(caseId, _getCase(caseId).result);
    }

    /// @inheritdoc IClerk
    function getFoundExhibits(uint256 caseId) external view returns (uint256 mask) {
        for (uint256 slot; slot < 2 * SLOTS_PER_SUBMISSION; ++slot) {
            if (_excerpts[caseId][slot] != address(0)) mask |= 2 ** slot;
        }
    }

    /// @inheritdoc IClerk
    function getExhibitOwner(uint256 caseId, uint32 slot) external view returns (address) {
        (FiledExhibit memory exhibit, address party) = _getExhibit(caseId, slot);
        return exhibit.entryNumber == 0 ? party : address(0);
    }

    /// @dev Parses `answer`, or resumes the work on it. Sets the `isUnfinished` and `newExhibits` of `report`.
    function _advanceAnswer(
        PromptContext memory context,
        TaskKind taskKind,
        uint32 slot,
        address answer,
        AnswerReport memory report
    ) private returns (ParsedAnswer memory parsed) {
        uint256 startGas = gasleft();
        bytes32 key = keccak256(abi.encode(context.caseId, taskKind, slot, answer));
        parsed = _unfinishedAnswers[key];
        bool isResumed = parsed.isParsed;
        if (!isResumed) {
            parsed = _parseAnswer(context, taskKind, slot, Blob.read(answer), report);
            // The research has added its submission, which must reach the case log in the same step.
            report.isUnfinished = taskKind != TaskKind.Research && startGas - gasleft() > MAX_GAS_BEFORE_PHASE;
        }
        if (!report.isUnfinished && parsed.quote != address(0)) {
            report.isUnfinished = !_searchQuote(context, parsed, startGas, !isResumed);
        }
        if (report.isUnfinished) _unfinishedAnswers[key] = parsed;
        else if (isResumed) delete _unfinishedAnswers[key];
    }

    function _parseAnswer(
        PromptContext memory context,
        TaskKind taskKind,
        uint32 slot,
        bytes memory answer,
        AnswerReport memory report
    ) private returns (ParsedAnswer memory parsed) {
        bytes memory text;
        if (_isSeat(taskKind)) {
            text = _readVote(context, answer, parsed);
            // Only the review of a two-party case reads a seat's reasons.
            if (taskKind != TaskKind.Seat || slot != 0) text = "";
            parsed.isAtTerms = parsed.code == INVALID_MARKET;
            parsed.isRewarding = taskKind == TaskKind.ReviewSeat && parsed.code != context.params.verdictOutcome;
        } else {
            text = _readResult(context, taskKind, slot, answer, report);
            parsed.code = report.code;
        }
        parsed.isParsed = true;
        if (text.length != 0) parsed.text = Blob.write(text);
    }

    /// @dev Sets the final `code` and `text` of `parsed`.
    /// @return digest The SHA-256 of the excerpt, if it contains the exhibit's passage.
    function _checkExcerpt(uint256 caseId, TaskKind taskKind, uint32 slot, ParsedAnswer memory parsed)
        private
        view
        returns (bytes32 digest)
    {
        if (parsed.code == uint8(CheckResult.Passed)) {
            (FiledExhibit memory exhibit,) = _getExhibit(caseId, slot);
            bytes memory excerpt = Blob.read(parsed.text);
            if (RULES.containsPassage(exhibit.passage, excerpt)) digest = sha256(excerpt);
            else parsed.code = uint8(CheckResult.Malformed);
        }
        if (taskKind != TaskKind.Recheck || parsed.code == uint8(CheckResult.Malformed)) return digest;
        parsed.code = uint8(parsed.text == _excerpts[caseId][slot] ? CheckResult.Passed : CheckResult.Failed);
        parsed.text = address(0);
    }

    /// @dev The count at the filing could require the support of executors that have since been removed. One that has
    /// voted still counts, so that its vote gains no weight by a removal.
    /// @param executor The executor whose answer is being processed.
    function _updatePanelExecutorCount(PromptContext memory context, TaskKind panel, address executor)
        private
        returns (uint256 count)
    {
        SeatVote[] memory votes = _listVotes(context.caseId, panel);
        uint256 voterCount = 1;
        for (uint256 i; i < votes.length; ++i) {
            bool isNewVoter = votes[i].isCast && votes[i].executor != executor;
            for (uint256 j; j < i; ++j) {
                if (votes[j].executor == votes[i].executor) isNewVoter = false;
            }
            if (isNewVoter) ++voterCount;
        }
        count = Math.min(context.params.executorCount, Math.max(voterCount, ORACLE.getTrustedExecutorCount()));
        _panelExecutorCounts[context.caseId] = count.toUint8();
    }

    function _recordSnapshot(uint256 caseId, uint32 slot, CheckResult result) private {
        if (result == CheckResult.Passed) return _recordFoundExhibit(caseId, _toSubmissionNumber(slot));
        if (result != CheckResult.Absent) return;
        (FiledExhibit memory exhibit,) = _getExhibit(caseId, slot);
        if (exhibit.entryNumber != 0) _recordStrike(caseId, _toSubmissionNumber(slot));
    }

    /// @dev Sets the `code` and `newExhibits` of `report`.
    /// @return text The part of the answer that `finishTask` needs.
    function _readResult(
        PromptContext memory context,
        TaskKind taskKind,
        uint32 slot,
        bytes memory answer,
        AnswerReport memory report
    ) private returns (bytes memory text) {
        CheckResult result;
        if (taskKind == TaskKind.Screen) {
            result = RULES.readScreening(answer);
        } else if (taskKind == TaskKind.Extraction) {
            (result, text) = RULES.readRanking(answer);
        } else if (taskKind == TaskKind.Research) {
            (result, report.newExhibits) = _addResearch(context, slot, answer);
        } else {
            (result, text) = RULES.readSnapshot(answer);
        }
        report.code = uint8(result);
    }

    /// @dev The research only names pages. They enter the record through snapshots, like a party's exhibits.
    /// That of an appeal, in `slot` 1, adds none.
    function _addResearch(PromptContext memory context, uint32 slot, bytes memory answer)
        private
        returns (CheckResult result, SlotSet memory slots)
    {
        bytes memory findings;
        (result, findings) = RULES.readResearch(answer);
        if (result != CheckResult.Passed || slot != 0) return (result, slots);
        address exhibits = FILINGS.storeResearch(context.params.marketId, findings);
        slots = RECORDS.addSubmission(context.caseId, context.params, address(0), 0, [address(0), exhibits]);
    }

    /// @dev Sets the `code` and `quote` of `parsed`.
    function _readVote(PromptContext memory context, bytes memory answer, ParsedAnswer memory parsed)
        private
        returns (bytes memory reasons)
    {
        bytes memory quote;
        (parsed.code, quote, reasons) = RULES.readVote(answer, context.params, context.findings.hasInvalidClaim);
        if (quote.length != 0) parsed.quote = Blob.write(quote);
    }

    function _buildPrompt(PromptContext memory context, Task memory task) private view returns (string memory) {
        Refusal memory refusal = Refusal({count: task.malformedCount, code: task.malformedCode});
        if (!_isPageTask(task.taskKind)) return COURT_PROMPTS.buildPrompt(context, task.taskKind, task.slot, refusal);
        (FiledExhibit memory exhibit,) = _getExhibit(context.caseId, task.slot);
        return COURT_PROMPTS.buildSnapshotPrompt(exhibit.url, exhibit.passage, refusal);
    }

    function _listVotes(uint256 caseId, TaskKind panel) private view returns (SeatVote[] memory votes) {
        votes = new SeatVote[](panel == TaskKind.Seat ? FIRST_PANEL_SEATS : REVIEW_PANEL_SEATS);
        for (uint256 seat; seat < votes.length; ++seat) {
            Reading[] storage readings = _readings[caseId][panel][seat];
            if (readings.length == 0) continue;
            votes[seat] = SeatVote({isCast: true, outcome: readings[0].code, executor: readings[0].executor});
        }
    }

    function _listSaturatedExecutors(uint256 caseId, TaskKind panel, uint256 executorCount)
        private
        view
        returns (address[] memory)
    {
        SeatVote[] memory votes = _listVotes(caseId, panel);
        Task[] memory tasks = HEARINGS.tasksOf(caseId);
        for (uint256 i; i < tasks.length; ++i) {
            Task memory task = tasks[i];
            if (task.taskKind == panel && task.state == TaskState.Open) {
                votes[task.slot].executor = _getExecutor(task.jobId);
            }
        }
        return Panel.getSaturatedExecutors(votes, executorCount);
    }

    function _getExecutor(uint64 jobId) private view returns (address) {
        return ORACLE.job(jobId).executor;
    }

    function _getExhibit(uint256 caseId, uint256 slot) private view returns (FiledExhibit memory, address) {
        return RECORDS.getExhibit(caseId, slot);
    }

    function _getCase(uint256 caseId) private view returns (Case memory) {
        return HEARINGS.caseOf(caseId);
    }

    function _getContext(uint256 caseId) private view returns (PromptContext memory) {
        Case memory caseData = _getCase(caseId);
        return PromptContext({
            caseId: caseId,
            params: caseData.params,
            claim: caseData.claim,
            firstRuling: caseData.firstRuling,
            findings: RECORDS.getFindings(caseId)
        });
    }

    function _toSubmissionNumber(uint256 slot) private pure returns (uint32) {
        return (slot / SLOTS_PER_SUBMISSION + 1).toUint32();
    }

    function _isSeat(TaskKind taskKind) private pure returns (bool) {
        return taskKind == TaskKind.Seat || taskKind == TaskKind.ReviewSeat;
    }

    function _isPageTask(TaskKind taskKind) private pure returns (bool) {
        return taskKind == TaskKind.Snapshot || taskKind == TaskKind.Recheck;
    }
}
