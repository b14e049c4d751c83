// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ModelNames} from "../ModelNames.sol";
import {Executors} from "./Executors.sol";

/// @notice Lets more than half of the active executors remove an executor, list a model or share unspent fees.
/// @dev A proposal passes at most once. Votes are counted afresh on every vote, among the executors that are active
/// then.
abstract contract Governance is ModelNames, Executors {
    /// @notice Seconds for which a vote counts, so that an old one cannot complete a later majority.
    uint256 public constant VOTE_LIFETIME = 7 days;
    uint256 private constant MAX_INITIAL_MODELS = 16;
    /// @dev The longest name that a market's terms may hold.
    uint256 private constant MAX_MODEL_BYTES = 96;

    mapping(bytes32 proposal => mapping(uint256 executorIndex => uint256 timestamp)) private _voteExpiries;
    /// @dev Part of each proposal to share fees, so that the votes for one that has passed do not count again.
    uint256 private _sharingCount;

    /// @notice Emitted when `voter` votes for `proposal`, which is the keccak256 of the ABI-encoded executor, model, or
    /// amount and count of earlier sharings. The proposal passes if `voteCount` reaches `requiredCount`.
    event VoteCast(bytes32 indexed proposal, address indexed voter, uint256 voteCount, uint256 requiredCount);
    /// @notice Emitted when a majority lists `model`.
    event ModelListed(string model);
    /// @notice Emitted when a majority shares `amount` wei of unspent fees.
    event FeesShared(uint256 amount);

    /// @notice Thrown by the constructor if the model `count` is zero or exceeds `max`.
    error ModelCountOutOfRange(uint256 count, uint256 max);
    /// @notice Thrown by the constructor and `voteToListModel` if `model` is empty or exceeds `maxBytes`.
    error ModelNameOutOfRange(string model, uint256 maxBytes);
    /// @notice Thrown by `voteToListModel` if `model` is listed.
    error ModelAlreadyListed(string model);
    /// @notice Thrown by `voteToRemove` if `executor` is the only active one.
    error LastExecutor(address executor);
    /// @notice Thrown by `voteToShareFees` if `amount` is zero or exceeds the `unspent` fees.
    error AmountOutOfRange(uint256 amount, uint256 unspent);

    constructor(string[] memory initialModels) {
        if (initialModels.length == 0 || initialModels.length > MAX_INITIAL_MODELS) {
            revert ModelCountOutOfRange(initialModels.length, MAX_INITIAL_MODELS);
        }
        for (uint256 i; i < initialModels.length; ++i) {
            _checkModelName(initialModels[i]);
            _internModel(initialModels[i]);
        }
    }

    /// @notice Votes, with a cold key, to remove an executor for good. Its running jobs expire when the vote passes.
    /// @param executor The cold key of the executor to remove.
    function voteToRemove(address executor) external {
        uint256 index = _getActiveIndex(executor);
        if (_countActiveExecutors() == 1) revert LastExecutor(executor);
        if (_castVote(keccak256(abi.encode(executor)))) _removeExecutor(index);
    }

    /// @notice Votes, with a cold key, to list a model for good.
    /// @param model The name that markets and answers may then use.
    function voteToListModel(string calldata model) external {
        _checkModelName(model);
        if (_modelNumbers[model] != 0) revert ModelAlreadyListed(model);
        if (!_castVote(keccak256(abi.encode(model)))) return;
        _internModel(model);
        emit ModelListed(model);
    }

    /// @notice Votes, with a cold key, to credit unspent fees in equal parts to the active executors.
    /// @param amount The wei to share. Answers are paid from what is left, so it should spare the fees that running
    /// rounds and open cases have prepaid.
    function voteToShareFees(uint256 amount) external {
        uint256 unspent = getUnspentFees();
        if (amount == 0 || amount > unspent) revert AmountOutOfRange(amount, unspent);
        if (!_castVote(keccak256(abi.encode(amount, _sharingCount)))) return;
        ++_sharingCount;
        uint256[] memory indices = _listActiveIndices(_readColdKeys().length);
        for (uint256 i; i < indices.length; ++i) {
            _creditFee(indices[i], amount / indices.length);
        }
        emit FeesShared(amount);
    }

    /// @notice Returns the listed models, oldest first.
    function models() external view returns (string[] memory) {
        return _modelNames;
    }

    function _countActiveExecutors() internal view returns (uint256) {
        return _listActiveIndices(_readColdKeys().length).length;
    }

    /// @dev Casts or renews the caller's vote.
    function _castVote(bytes32 proposal) private returns (bool hasPassed) {
        mapping(uint256 => uint256) storage expiries = _voteExpiries[proposal];
        expiries[_getActiveIndex(msg.sender)] = block.timestamp + VOTE_LIFETIME;
        uint256[] memory indices = _listActiveIndices(_readColdKeys().length);
        uint256 voteCount;
        for (uint256 i; i < indices.length; ++i) {
            if (expiries[indices[i]] > block.timestamp) ++voteCount;
        }
        uint256 requiredCount = indices.length / 2 + 1;
        emit VoteCast(proposal, msg.sender, voteCount, requiredCount);
        return voteCount >= requiredCount;
    }

    function _checkModelName(string memory model) private pure {
        uint256 size = bytes(model).length;
        if (size == 0 || size > MAX_MODEL_BYTES) revert ModelNameOutOfRange(model, MAX_MODEL_BYTES);
    }
}
