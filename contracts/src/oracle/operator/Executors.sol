// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {SafeCastLib} from "solady/utils/SafeCastLib.sol";
import {SafeTransferLib} from "solady/utils/SafeTransferLib.sol";

/// @notice The keys, pay and rotation of an operator deployment's executors.
/// @dev An executor's cold key is its identity and never changes. It votes, withdraws, and replaces the hot key, which
/// only ends jobs. An executor's index is that of its cold key in the deployment's list, even after a removal.
abstract contract Executors {
    using SafeCastLib for uint256;

    /// @param owed The wei that `coldKey` can withdraw.
    struct ExecutorState {
        address coldKey;
        address hotKey;
        bool isActive;
        uint256 owed;
    }

    struct Account {
        address hotKey;
        uint96 owed;
    }

    /// @dev The width of `_removedMask`.
    uint256 private constant MAX_EXECUTORS = 16;

    /// @dev Bit `i` is set if the executor at index `i` was removed.
    uint16 private _removedMask;
    /// @notice The wei owed to all executors. It never exceeds the contract's balance.
    uint128 public totalOwed;
    mapping(uint256 index => Account) internal _accounts;
    mapping(uint256 index => uint32 timestamp) internal _removedAt;

    /// @notice Emitted when `executor` makes `hotKey` the only key that can end its jobs.
    event HotKeyChanged(address indexed executor, address indexed hotKey);
    /// @notice Emitted when a majority removes `executor`.
    event ExecutorRemoved(address indexed executor);
    /// @notice Emitted when `executor` withdraws `amount` wei to `to`.
    event FeesWithdrawn(address indexed executor, address indexed to, uint256 amount);

    /// @notice Thrown by the constructor if the executor `count` is zero or exceeds `max`.
    error ExecutorCountOutOfRange(uint256 count, uint256 max);
    /// @notice Thrown by the constructor if `executor` is zero or listed twice.
    error ZeroOrRepeatedExecutor(address executor);
    /// @notice Thrown if `account` is not the cold key of an active executor.
    error NotActiveExecutor(address account);
    /// @notice Thrown by `setHotKey` if `hotKey` is zero or a key of another executor.
    error HotKeyUnavailable(address hotKey);
    /// @notice Thrown by `withdraw` if no fees are owed to `caller`.
    error NothingToWithdraw(address caller);
    /// @notice Thrown by `withdraw` if `to` is zero.
    error ZeroRecipient();

    /// @param coldKeys Each is also its executor's first hot key.
    constructor(address[] memory coldKeys) {
        if (coldKeys.length == 0 || coldKeys.length > MAX_EXECUTORS) {
            revert ExecutorCountOutOfRange(coldKeys.length, MAX_EXECUTORS);
        }
        for (uint256 i; i < coldKeys.length; ++i) {
            address coldKey = coldKeys[i];
            if (coldKey == address(0) || _indexOf(coldKeys, coldKey) != i) revert ZeroOrRepeatedExecutor(coldKey);
            _accounts[i].hotKey = coldKey;
        }
    }

    /// @notice Replaces the hot key of the executor whose cold key calls, for its running jobs too.
    /// @param hotKey The new key.
    function setHotKey(address hotKey) external {
        uint256 index = _getActiveIndex(msg.sender);
        if (hotKey == address(0)) revert HotKeyUnavailable(hotKey);
        // A daemon finds its executor by its key, so a shared key could make it serve another executor's jobs.
        address[] memory coldKeys = _readColdKeys();
        for (uint256 i; i < coldKeys.length; ++i) {
            if (i != index && (hotKey == coldKeys[i] || hotKey == _accounts[i].hotKey)) {
                revert HotKeyUnavailable(hotKey);
            }
        }
        _accounts[index].hotKey = hotKey;
        emit HotKeyChanged(msg.sender, hotKey);
    }

    /// @notice Sends the pay of the executor whose cold key calls. A removed executor keeps what it earned.
    /// @param to The recipient.
    function withdraw(address to) external {
        if (to == address(0)) revert ZeroRecipient();
        Account storage account = _getAccount(msg.sender);
        uint96 amount = account.owed;
        if (amount == 0) revert NothingToWithdraw(msg.sender);
        account.owed = 0;
        totalOwed -= amount;
        emit FeesWithdrawn(msg.sender, to, amount);
        SafeTransferLib.safeTransferETH(to, amount);
    }

    /// @notice Returns the wei that an executor can withdraw.
    /// @param executor The executor's cold key.
    function owedTo(address executor) external view returns (uint256) {
        return _getAccount(executor).owed;
    }

    /// @notice Returns the cold keys of the active executors.
    /// @return active In the order of the deployment's list.
    function executors() external view returns (address[] memory active) {
        address[] memory coldKeys = _readColdKeys();
        uint256[] memory indices = _listActiveIndices(coldKeys.length);
        active = new address[](indices.length);
        for (uint256 i; i < indices.length; ++i) {
            active[i] = coldKeys[indices[i]];
        }
    }

    /// @notice Returns every executor, removed ones included.
    /// @return states In the order of the deployment's list.
    function getExecutorStates() external view returns (ExecutorState[] memory states) {
        address[] memory coldKeys = _readColdKeys();
        states = new ExecutorState[](coldKeys.length);
        for (uint256 i; i < coldKeys.length; ++i) {
            Account storage account = _accounts[i];
            states[i] = ExecutorState({
                coldKey: coldKeys[i], hotKey: account.hotKey, isActive: _isActive(i), owed: account.owed
            });
        }
    }

    /// @notice Returns the prepaid wei that is owed to no executor.
    function getUnspentFees() public view returns (uint256) {
        return address(this).balance - totalOwed;
    }

    /// @dev Pays only from what is owed to nobody, so the contract stays solvent whichever jobs its clients prepaid.
    /// It never reverts, which would lose the answer.
    function _creditFee(uint256 index, uint256 fee) internal {
        Account storage account = _accounts[index];
        uint256 limit = Math.min(getUnspentFees(), type(uint96).max - account.owed);
        uint96 amount = Math.min(fee, limit).toUint96();
        account.owed += amount;
        totalOwed += amount;
    }

    function _removeExecutor(uint256 index) internal {
        _removedMask |= (uint256(1) << index).toUint16();
        _removedAt[index] = block.timestamp.toUint32();
        emit ExecutorRemoved(_readColdKeys()[index]);
    }

    /// @return index The first active executor from `seat` on that is not `excluded`, or the one at `seat` if all are.
    function _selectExecutor(uint256 seat, address[] memory excluded)
        internal
        view
        returns (uint256 index, address coldKey)
    {
        address[] memory coldKeys = _readColdKeys();
        uint256[] memory indices = _listActiveIndices(coldKeys.length);
        for (uint256 offset; offset <= indices.length; ++offset) {
            index = indices[(seat % indices.length + offset) % indices.length];
            coldKey = coldKeys[index];
            if (_indexOf(excluded, coldKey) == excluded.length) break;
        }
    }

    function _getActiveIndex(address coldKey) internal view returns (uint256 index) {
        address[] memory coldKeys = _readColdKeys();
        index = _indexOf(coldKeys, coldKey);
        if (index == coldKeys.length || !_isActive(index)) revert NotActiveExecutor(coldKey);
    }

    function _listActiveIndices(uint256 executorCount) internal view returns (uint256[] memory indices) {
        uint256 count;
        for (uint256 i; i < executorCount; ++i) {
            if (_isActive(i)) ++count;
        }
        indices = new uint256[](count);
        for (uint256 i = executorCount; i != 0; --i) {
            if (_isActive(i - 1)) indices[--count] = i - 1;
        }
    }

    function _isActive(uint256 index) internal view returns (bool) {
        return (_removedMask >> index) & 1 == 0;
    }

    /// @return index The length of `accounts` if `target` is not among them.
    function _indexOf(address[] memory accounts, address target) internal pure returns (uint256 index) {
        while (index < accounts.length && accounts[index] != target) ++index;
    }

    /// @return The deployment's list of cold keys.
    function _readColdKeys() internal view virtual returns (address[] memory);

    /// @return An empty account if `coldKey` is no executor's.
    function _getAccount(address coldKey) private view returns (Account storage) {
        return _accounts[_indexOf(_readColdKeys(), coldKey)];
    }
}
