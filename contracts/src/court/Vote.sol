// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IVotes} from "@openzeppelin/contracts/governance/utils/IVotes.sol";
import {IERC6372} from "@openzeppelin/contracts/interfaces/IERC6372.sol";
import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

import {ICourt} from "../interfaces/ICourt.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {TextError} from "../interfaces/IPrompts.sol";
import {IVote} from "../interfaces/IVote.sol";
import {Blob} from "../libraries/Blob.sol";
import {TermsCheck} from "../libraries/TermsCheck.sol";
import {Ballot, Message, Poll} from "../types/Poll.sol";
import {Pool} from "../types/Pool.sol";
import {UNRESOLVABLE} from "../types/Terms.sol";

/// @notice A commit-reveal vote of token holders, which is the final appeal of a disputed market. It holds no funds.
/// @dev A ballot may name any result, so the caller of a market's only vote cannot restrict it to a losing option.
/// Assumes that the token's past votes and past supply never change. A large enough holder decides the result.
contract Vote is IVote {
    using SafeCastLib for uint256;

    uint256 private constant COMMIT_DURATION = 3 days;
    uint256 private constant REVEAL_DURATION = 2 days;
    uint256 private constant QUORUM_DIVISOR = 5;
    uint256 private constant MAX_MESSAGE_BYTES = 1000;
    /// @dev An executor can search for an answer that gives a favorable seed. With this many moments, tokens that were
    /// held for half of the time pass them all for at most one seed in 2^64.
    uint256 private constant MOMENT_COUNT = 64;

    /// @notice The deployment's `Court`.
    address public immutable COURT;
    /// @notice The deployment's `Market`.
    IMarket public immutable MARKET;
    /// @inheritdoc IVote
    address public immutable TOKEN;

    mapping(uint256 marketId => Poll) private _polls;
    /// @notice The revealed weight for each result of each market.
    mapping(uint256 marketId => mapping(uint8 outcome => uint256)) public tally;
    mapping(uint256 marketId => mapping(address voter => Ballot)) private _ballots;
    mapping(uint256 marketId => mapping(uint256 index => Message)) private _messages;
    /// @notice Each market that has had a vote, oldest first.
    uint256[] public polled;
    /// @dev The weight of each voter that has committed a ballot.
    mapping(uint256 marketId => mapping(address voter => uint256)) private _weights;

    /// @notice Emitted when a vote opens. `commitBy` and `revealBy` are the last timestamps of its phases.
    event VoteOpened(uint256 indexed marketId, uint32 commitBy, uint32 revealBy);
    /// @notice Emitted when `author` posts a message.
    event MessagePosted(uint256 indexed marketId, address indexed author);
    /// @notice Emitted when `voter` commits or replaces a ballot.
    event Committed(uint256 indexed marketId, address indexed voter);
    /// @notice Emitted when the ballot of `voter` is revealed.
    event Revealed(uint256 indexed marketId, address indexed voter, uint8 outcome, uint256 weight);

    /// @notice Thrown by the constructor if the ERC-6372 clock of `token` is not the timestamp.
    error ClockIsNotTimestamp(address token);
    /// @notice Thrown by `open` if `caller` is not `COURT`.
    error NotCourt(address caller);
    /// @notice Thrown if the total supply, or the voter's weight, was zero at the timestamp `weightsAt`, or that
    /// weight at one of the poll's moments.
    error NoVotingWeight(uint256 weightsAt);
    /// @notice Thrown by `commit` and `post` after the timestamp `commitBy`.
    error CommitsClosed(uint256 commitBy);
    /// @notice Thrown by `reveal` unless the time is after `commitBy` and at most `revealBy`.
    error NotRevealTime(uint256 commitBy, uint256 revealBy);
    /// @notice Thrown by `result` until the timestamp `revealBy` has passed.
    error VoteStillOpen(uint256 revealBy);
    /// @notice Thrown by `reveal` if the outcome and secret do not match the commitment of `voter`.
    error WrongSecret(address voter);
    /// @notice Thrown by `reveal` if the ballot of `voter` was revealed before.
    error AlreadyRevealed(address voter);
    /// @notice Thrown if a message is invalid because of `cause`.
    error BadMessage(TextError cause);

    /// @param court The `Court`.
    /// @param market The `Market`.
    /// @param token An `IVotes` whose ERC-6372 clock is the timestamp, since that is all a market records of its
    /// creation. Zero for no votes.
    constructor(address court, IMarket market, address token) {
        if (token != address(0) && keccak256(bytes(IERC6372(token).CLOCK_MODE())) != keccak256("mode=timestamp")) {
            revert ClockIsNotTimestamp(token);
        }
        COURT = court;
        MARKET = market;
        TOKEN = token;
    }

    /// @inheritdoc IVote
    /// @dev The seed is fixed before the vote can be called. With a block's randomness, the caller could revert until
    /// the moments fell on the seconds for which it had rented tokens.
    function open(
        uint256 marketId,
        uint8 standingOutcome,
        address caller,
        string calldata text,
        bytes32 seed,
        uint32 closedAt
    ) external {
        if (msg.sender != COURT) revert NotCourt(msg.sender);
        Pool memory pool = MARKET.pool(marketId);
        Poll storage pollData = _polls[marketId];
        (pollData.weightsAt, pollData.outcomes, pollData.standingOutcome, pollData.leader) =
        (pool.createdAt - 1, pool.outcomes, standingOutcome, standingOutcome);
        pollData.commitBy = (block.timestamp + COMMIT_DURATION).toUint32();
        pollData.revealBy = (block.timestamp + COMMIT_DURATION + REVEAL_DURATION).toUint32();
        pollData.quorum = Math.divUp(IVotes(TOKEN).getPastTotalSupply(pollData.weightsAt), QUORUM_DIVISOR);
        if (pollData.quorum == 0) revert NoVotingWeight(pollData.weightsAt);
        (pollData.seed, pollData.closedAt) = (seed, closedAt);
        polled.push(marketId);
        emit VoteOpened(marketId, pollData.commitBy, pollData.revealBy);
        _postMessage(marketId, caller, bytes(text));
    }

    /// @notice Posts a message for voters. Anyone may call it during the commit phase.
    /// @param marketId The market's id.
    /// @param text The message, of at most 1,000 bytes.
    function post(uint256 marketId, string calldata text) external {
        _postMessage(marketId, msg.sender, bytes(text));
    }

    /// @notice Commits a ballot, or replaces the caller's.
    /// @param marketId The market's id.
    /// @param commitment `keccak256(abi.encode(marketId, voter, outcome, secret))`. It includes the voter, so a copied
    /// commitment cannot be revealed.
    function commit(uint256 marketId, bytes32 commitment) external {
        Poll storage pollData = _getPollInCommitPhase(marketId);
        uint256 weight = weightOf(marketId, msg.sender);
        if (weight == 0) revert NoVotingWeight(pollData.weightsAt);
        _weights[marketId][msg.sender] = weight;
        _ballots[marketId][msg.sender].commitment = commitment;
        emit Committed(marketId, msg.sender);
    }

    /// @notice Reveals a ballot. Anyone who has its secret may call it.
    /// @param marketId The market's id.
    /// @param voter The voter's address.
    /// @param outcome An outcome's index or `UNRESOLVABLE`.
    /// @param secret The commitment's salt.
    function reveal(uint256 marketId, address voter, uint8 outcome, bytes32 secret) external {
        Poll storage pollData = _polls[marketId];
        Ballot storage ballotData = _ballots[marketId][voter];
        if (block.timestamp <= pollData.commitBy || block.timestamp > pollData.revealBy) {
            revert NotRevealTime(pollData.commitBy, pollData.revealBy);
        }
        if (ballotData.revealed) revert AlreadyRevealed(voter);
        if (ballotData.commitment != keccak256(abi.encode(marketId, voter, outcome, secret))) {
            revert WrongSecret(voter);
        }
        if (outcome >= pollData.outcomes && outcome != UNRESOLVABLE) {
            revert IMarket.UnknownOutcome(outcome, pollData.outcomes);
        }

        (ballotData.revealed, ballotData.outcome) = (true, outcome);
        uint256 weight = weightOf(marketId, voter);
        pollData.revealed += weight;
        tally[marketId][outcome] += weight;
        if (tally[marketId][outcome] > tally[marketId][pollData.leader]) pollData.leader = outcome;
        emit Revealed(marketId, voter, outcome, weight);
        ICourt(COURT).recordBallot(marketId, voter);
    }

    /// @inheritdoc IVote
    /// @dev The quorum counts only the weight for the new result, so a ballot against it can never help it pass.
    function result(uint256 marketId) external view returns (bool carried, uint8 outcome, bool hasBallots) {
        Poll storage pollData = _polls[marketId];
        if (block.timestamp <= pollData.revealBy) revert VoteStillOpen(pollData.revealBy);
        uint256 weight = tally[marketId][pollData.leader];
        carried = pollData.leader != pollData.standingOutcome && weight >= pollData.quorum
            && weight / 2 >= pollData.revealed - weight;
        (outcome, hasBallots) = (carried ? pollData.leader : pollData.standingOutcome, pollData.revealed != 0);
    }

    /// @inheritdoc IVote
    function computeShare(uint256 marketId, address voter, uint256 amount) external view returns (uint256) {
        return Math.fullMulDiv(amount, weightOf(marketId, voter), _polls[marketId].revealed);
    }

    /// @notice Returns a market's poll, which is zero if no vote was called.
    /// @param marketId The market's id.
    function poll(uint256 marketId) external view returns (Poll memory) {
        return _polls[marketId];
    }

    /// @notice Returns a voter's ballot.
    /// @param marketId The market's id.
    /// @param voter The voter's address.
    function ballot(uint256 marketId, address voter) external view returns (Ballot memory) {
        return _ballots[marketId][voter];
    }

    /// @notice Returns one message of a vote.
    /// @param marketId The market's id.
    /// @param index The zero-based index.
    function message(uint256 marketId, uint256 index) external view returns (Message memory) {
        return _messages[marketId][index];
    }

    /// @notice Returns the number of markets that have had a vote.
    function pollCount() external view returns (uint256) {
        return polled.length;
    }

    /// @notice Returns the least of a voter's token votes one second before the market's creation and, once a vote has
    /// been called, at its moments. Outcome shares have no weight.
    /// @param marketId The market's id.
    /// @param voter The voter's address.
    function weightOf(uint256 marketId, address voter) public view returns (uint256 weight) {
        if (TOKEN == address(0)) return 0;
        weight = _weights[marketId][voter];
        if (weight != 0) return weight;
        uint256 start = MARKET.pool(marketId).createdAt - 1;
        weight = IVotes(TOKEN).getPastVotes(voter, start);
        (bytes32 seed, uint256 closedAt) = (_polls[marketId].seed, _polls[marketId].closedAt);
        for (uint256 i; closedAt != 0 && weight != 0 && i < MOMENT_COUNT; ++i) {
            weight = Math.min(weight, IVotes(TOKEN).getPastVotes(voter, start + _drawOffset(seed, i, closedAt - start)));
        }
    }

    /// @dev Draws an offset from the part with `index`, of `MOMENT_COUNT` equal parts of `duration`.
    function _drawOffset(bytes32 seed, uint256 index, uint256 duration) private pure returns (uint256) {
        return (index * duration + uint256(keccak256(abi.encode(seed, index))) % duration) / MOMENT_COUNT;
    }

    function _postMessage(uint256 marketId, address author, bytes memory text) private {
        Poll storage pollData = _getPollInCommitPhase(marketId);
        if (text.length == 0) revert BadMessage(TextError.Empty);
        if (text.length > MAX_MESSAGE_BYTES) revert BadMessage(TextError.TooLong);
        (TextError cause,) = TermsCheck.scanText(text, true);
        if (cause != TextError.None) revert BadMessage(cause);
        _messages[marketId][pollData.messages++] =
            Message({author: author, time: block.timestamp.toUint32(), text: Blob.write(text)});
        emit MessagePosted(marketId, author);
    }

    function _getPollInCommitPhase(uint256 marketId) private view returns (Poll storage pollData) {
        pollData = _polls[marketId];
        if (block.timestamp > pollData.commitBy) revert CommitsClosed(pollData.commitBy);
    }
}
