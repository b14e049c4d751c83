// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IERC20} from "@openzeppelin/contracts/token/ERC20/IERC20.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";

import {CaseRecords} from "../court/CaseRecords.sol";
import {Court} from "../court/Court.sol";
import {Hearings} from "../court/Hearings.sol";
import {MIN_JOB_TIME_LEFT, getJobTerms} from "../court/Tasks.sol";
import {Vote} from "../court/Vote.sol";
import {Fees, Job} from "../interfaces/IOracle.sol";
import {Blob} from "../libraries/Blob.sol";
import {Case, MarketDisputeState, PanelPhase, Ruling, Stage, Task, TaskKind, TaskState} from "../types/Case.sol";
import {CaseLogEntry} from "../types/CaseLogEntry.sol";
import {Ballot, Message, Poll} from "../types/Poll.sol";
import {FiledExhibit, Findings} from "../types/Record.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";

/// @notice Read-only aggregator that returns the data of each court page in one call.
contract CourtLens {
    /// @notice The court's fees and an account's balances at the block of the call.
    struct CourtSummary {
        uint64 timestamp;
        uint256 caseCount;
        uint256 snapshotFee;
        uint256 inferenceFee;
        uint256 researchFee;
        uint256 executorCount;
        address voteToken;
        /// @dev The amount that the account can withdraw. `allowance` is the amount that it has approved.
        uint256 owed;
        uint256 allowance;
    }

    struct CaseView {
        uint256 id;
        Case caseData;
        Findings findings;
        /// @dev The ABI-encoded `Claim` of a two-party case.
        bytes claim;
        uint256 retriesDue;
        uint256 retryFee;
        /// @dev Whether `Hearings.advance` has work to do before the deadline: a result to process or a job to open.
        bool hasUnreadResult;
    }

    struct CaseLogRecord {
        CaseLogEntry entry;
        /// @dev The model that gave an answer.
        string model;
        bytes text;
    }

    struct PollView {
        uint256 marketId;
        MarketDisputeState disputeState;
        Poll poll;
        /// @dev By outcome, then unresolvable.
        uint256[] tallies;
        Ballot ballot;
        uint256 weight;
    }

    struct MessageView {
        address author;
        uint32 time;
        bytes text;
    }

    uint256 private constant PAGE_SIZE = 24;
    /// @dev Bounds the gas of one `Hearings.retryTasks`.
    uint256 private constant MAX_RETRY_COUNT = 64;
    uint256 private constant ENCODED_ENTRY_BYTES = 12 * 32;

    /// @notice The deployment's `Court`.
    Court public immutable COURT;
    /// @notice The deployment's `Hearings`.
    Hearings public immutable HEARINGS;
    /// @notice The deployment's `Vote`.
    Vote public immutable VOTE;
    /// @notice The deployment's `CaseRecords`.
    CaseRecords public immutable RECORDS;

    /// @param court The `Court`.
    /// @param hearings The `Hearings`.
    /// @param vote The `Vote`.
    /// @param records The `CaseRecords`.
    constructor(Court court, Hearings hearings, Vote vote, CaseRecords records) {
        RECORDS = records;
        COURT = court;
        HEARINGS = hearings;
        VOTE = vote;
    }

    /// @notice Returns a page of cases, newest first, and their total number.
    /// @param marketId If not zero, selects the cases of this market.
    /// @param party If not zero and `marketId` is zero, selects the cases of this party.
    /// @param offset The number of items to skip.
    function cases(uint256 marketId, address party, uint256 offset)
        external
        view
        returns (uint256 total, CaseView[] memory items)
    {
        if (marketId != 0) total = COURT.disputeState(marketId).cases;
        else total = party != address(0) ? COURT.caseCountOf(party) : HEARINGS.caseCount();
        items = new CaseView[](_getPageLength(total, offset));
        for (uint256 i; i < items.length; ++i) {
            uint256 index = total - offset - i - 1;
            if (marketId != 0) items[i] = caseView(COURT.caseOnMarket(marketId, index));
            else items[i] = caseView(party != address(0) ? COURT.caseOfParty(party, index) : index + 1);
        }
    }

    /// @notice Returns a case and a page of its log, oldest first, with the texts.
    /// @param caseId The case's id.
    /// @param offset The number of items to skip.
    function record(uint256 caseId, uint256 offset)
        external
        view
        returns (CaseView memory item, CaseLogRecord[] memory entries)
    {
        item = caseView(caseId);
        entries = new CaseLogRecord[](_getPageLength(item.caseData.logEntryCount, offset));
        for (uint256 i; i < entries.length; ++i) {
            bytes memory stored = Blob.read(HEARINGS.logEntryBlob(caseId, offset + i));
            CaseLogEntry memory entry = abi.decode(stored, (CaseLogEntry));
            string memory model = string(LibBytes.slice(stored, ENCODED_ENTRY_BYTES));
            entries[i] = CaseLogRecord({entry: entry, model: model, text: Blob.read(entry.text)});
        }
    }

    /// @notice Returns the bond of a new case on a market, and the market's disputes and vote.
    /// @param marketId The market's id.
    /// @param voter The account whose ballot and weight are returned.
    function market(uint256 marketId, address voter) external view returns (uint256 bond, PollView memory item) {
        return (COURT.bondFor(marketId), _getPollView(marketId, voter));
    }

    /// @notice Returns a page of votes, newest first, and their total number.
    /// @param voter The account whose ballots and weights are returned.
    /// @param offset The number of items to skip.
    function polls(address voter, uint256 offset) external view returns (uint256 total, PollView[] memory items) {
        total = VOTE.pollCount();
        items = new PollView[](_getPageLength(total, offset));
        for (uint256 i; i < items.length; ++i) {
            items[i] = _getPollView(VOTE.polled(total - offset - i - 1), voter);
        }
    }

    /// @notice Returns a page of a vote's messages, oldest first.
    /// @param marketId The market's id.
    /// @param offset The number of items to skip.
    function messages(uint256 marketId, uint256 offset) external view returns (MessageView[] memory items) {
        items = new MessageView[](_getPageLength(VOTE.poll(marketId).messages, offset));
        for (uint256 i; i < items.length; ++i) {
            Message memory entry = VOTE.message(marketId, offset + i);
            items[i] = MessageView({author: entry.author, time: entry.time, text: Blob.read(entry.text)});
        }
    }

    /// @notice Returns the court's fees, and an account's balance and allowance.
    /// @param account The account to read.
    function getSummary(address account) external view returns (CourtSummary memory summary) {
        Fees memory fees = HEARINGS.ORACLE().fees();
        IERC20 token = IERC20(COURT.COLLATERAL());
        (summary.timestamp, summary.caseCount, summary.voteToken) =
        (uint64(block.timestamp), HEARINGS.caseCount(), VOTE.TOKEN());
        (summary.snapshotFee, summary.inferenceFee, summary.owed) = (fees.snapshot, fees.inference, COURT.owed(account));
        (summary.researchFee, summary.executorCount) = (fees.research, HEARINGS.ORACLE().getTrustedExecutorCount());
        summary.allowance = address(token) == address(0) ? type(uint256).max : token.allowance(account, address(COURT));
    }

    /// @notice Returns the arguments of a `Hearings.retryTasks` that pays for no other party's exhibits.
    /// @param caseId The case's id.
    /// @param party The payer.
    /// @return taskIndices The party's exhibits and the court's own tasks that can run now. Empty if none needs payment.
    /// @return fee In wei.
    function getPartyRetry(uint256 caseId, address party)
        external
        view
        returns (uint256[] memory taskIndices, uint256 fee)
    {
        Task[] memory tasks = HEARINGS.tasksOf(caseId);
        taskIndices = new uint256[](MAX_RETRY_COUNT);
        uint256 count;
        for (uint256 i; i < tasks.length && count < MAX_RETRY_COUNT; ++i) {
            Task memory task = tasks[i];
            if (task.state == TaskState.Open || block.timestamp < task.retryAt) continue;
            if (!_isForeignExhibit(caseId, task, party)) taskIndices[count++] = task.index;
        }
        assembly ("memory-safe") {
            mstore(taskIndices, count)
        }
        (count, fee) = HEARINGS.quoteRetry(caseId, taskIndices);
        if (count == 0) delete taskIndices;
    }

    /// @notice Returns a case with its retry fee and job status.
    /// @param caseId The case's id.
    function caseView(uint256 caseId) public view returns (CaseView memory result) {
        (result.id, result.caseData) = (caseId, HEARINGS.caseOf(caseId));
        (result.findings, result.claim) = (RECORDS.getFindings(caseId), Blob.read(result.caseData.claim));
        (result.retriesDue, result.retryFee) = HEARINGS.retryFee(caseId);
        result.hasUnreadResult = _hasDueWork(caseId, result.caseData);
    }

    /// @dev A challenged entry is checked once for all parties, so it belongs to none.
    function _isForeignExhibit(uint256 caseId, Task memory task, address party) private view returns (bool) {
        if (task.taskKind != TaskKind.Snapshot) return false;
        (FiledExhibit memory exhibit, address owner) = RECORDS.getExhibit(caseId, task.slot);
        return exhibit.entryNumber == 0 && owner != address(0) && owner != party;
    }

    function _hasDueWork(uint256 caseId, Case memory caseData) private view returns (bool) {
        if (caseData.stage == Stage.Closed) return false;
        bool isWaiting = caseData.stage == Stage.AwaitingAnswer || caseData.stage == Stage.AwaitingAppeal;
        Task[] memory tasks = HEARINGS.tasksOf(caseId);
        if (tasks.length == 0) return !isWaiting;

        Fees memory fees = HEARINGS.ORACLE().fees();
        bool hasTimeLeft = isWaiting || block.timestamp + MIN_JOB_TIME_LEFT <= caseData.deadline;
        bool canTally = caseData.phase == PanelPhase.Voting;
        for (uint256 i; i < tasks.length; ++i) {
            Task memory task = tasks[i];
            if (task.state == TaskState.Open || task.tryCount == 0) canTally = false;
            if (task.state == TaskState.Open) {
                Job memory job = HEARINGS.ORACLE().job(task.jobId);
                if (job.endedAt != 0 || (job.deadline != 0 && block.timestamp > job.deadline)) return true;
            } else if (task.state == TaskState.Due && hasTimeLeft && block.timestamp >= task.retryAt) {
                (, uint256 fee) = getJobTerms(task.taskKind, fees);
                if (caseData.credit >= fee) return true;
            }
        }
        if (!canTally) return false;
        // The call that read the deciding answer may have had no gas left for the tally.
        TaskKind panel = caseData.stage == Stage.Review ? TaskKind.ReviewSeat : TaskKind.Seat;
        (Ruling ruling,) = HEARINGS.CLERK().tallyVotes(caseId, panel, false);
        return ruling != Ruling.None;
    }

    function _getPollView(uint256 marketId, address voter) private view returns (PollView memory result) {
        (result.marketId, result.disputeState, result.poll) =
        (marketId, COURT.disputeState(marketId), VOTE.poll(marketId));
        (result.ballot, result.weight) = (VOTE.ballot(marketId, voter), VOTE.weightOf(marketId, voter));
        if (result.poll.outcomes == 0) return result;
        result.tallies = new uint256[](result.poll.outcomes + 1);
        for (uint8 i; i < result.tallies.length; ++i) {
            result.tallies[i] = VOTE.tally(marketId, i < result.poll.outcomes ? i : UNRESOLVABLE);
        }
    }

    function _getPageLength(uint256 total, uint256 offset) private pure returns (uint256) {
        return Math.min(Math.zeroFloorSub(total, offset), PAGE_SIZE);
    }
}
