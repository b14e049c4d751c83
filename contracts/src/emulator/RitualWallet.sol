// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SystemContract} from "./SystemContract.sol";
import {SafeTransferLib} from "solady/utils/SafeTransferLib.sol";

/// @notice Emulates Ritual's fee wallet: deposits, allowances, and one escrow a job. Fees stay in the contract.
contract RitualWallet is SystemContract {
    struct Escrow {
        address sponsor;
        uint256 reserved;
        uint256 paid;
        uint64 expiryBlock;
    }

    /// @notice Returns the balance that is not in escrow, in wei.
    mapping(address sponsor => uint256) public availableBalance;
    /// @notice The wei in each sponsor's escrows.
    mapping(address sponsor => uint256) public reservedBalance;
    /// @notice The wei of a sponsor's balance that each caller may spend.
    mapping(address sponsor => mapping(address caller => uint256)) public allowance;
    /// @notice The escrow of each job.
    mapping(bytes32 jobId => Escrow) public escrows;

    /// @notice Emitted when `amount` wei is deposited for `account`.
    event Deposit(address indexed account, uint256 amount);
    /// @notice Emitted when `account` withdraws `amount` wei.
    event Withdrawal(address indexed account, uint256 amount);

    /// @notice Thrown by a deposit of zero wei, or for the zero address.
    error ZeroDeposit();
    /// @notice Thrown if a debit of `required` exceeds the `available` balance.
    error InsufficientBalance(uint256 available, uint256 required);
    /// @notice Thrown if a debit of `required` exceeds what the sponsor has `allowed` the caller.
    error InsufficientAllowance(uint256 allowed, uint256 required);
    /// @notice Thrown by `expire` if `jobId` has no escrow, or its expiry block has not passed.
    error EscrowNotExpired(bytes32 jobId);

    /// @notice Adds `msg.value` to the caller's balance.
    function deposit() external payable {
        depositFor(msg.sender);
    }

    /// @notice Adds `msg.value` to an account's balance.
    /// @param account The beneficiary.
    function depositFor(address account) public payable {
        if (msg.value == 0 || account == address(0)) revert ZeroDeposit();
        availableBalance[account] += msg.value;
        emit Deposit(account, msg.value);
    }

    /// @notice Withdraws from the caller's available balance.
    /// @param amount The amount in base units.
    function withdraw(uint256 amount) external {
        _debit(msg.sender, msg.sender, amount);
        emit Withdrawal(msg.sender, amount);
        SafeTransferLib.safeTransferETH(msg.sender, amount);
    }

    /// @notice Sets a contract's allowance on the caller's balance.
    /// @param caller The contract that spends the sponsor's balance.
    /// @param amount The amount in base units.
    function approve(address caller, uint256 amount) external {
        allowance[msg.sender][caller] = amount;
    }

    /// @notice Releases an expired escrow. Anyone may call it.
    /// @param jobId The job's id.
    function expire(bytes32 jobId) external {
        Escrow storage escrow = escrows[jobId];
        if (escrow.sponsor == address(0) || block.number <= escrow.expiryBlock) revert EscrowNotExpired(jobId);
        _releaseEscrow(jobId);
    }

    /// @notice Emulator only: what `caller` may spend of the sponsor's balance.
    /// @param sponsor The account whose wallet balance pays.
    /// @param caller The contract that spends the sponsor's balance.
    function spendable(address sponsor, address caller) external view returns (uint256) {
        uint256 available = availableBalance[sponsor];
        uint256 allowed = sponsor == caller ? available : allowance[sponsor][caller];
        return allowed < available ? allowed : available;
    }

    /// @notice Moves funds from a sponsor's balance to a job's escrow.
    /// @param jobId The job's id.
    /// @param sponsor The account whose wallet balance pays.
    /// @param caller The contract that spends the sponsor's balance.
    /// @param amount The amount in base units.
    /// @param expiryBlock The block after which the escrow may be released.
    function reserve(bytes32 jobId, address sponsor, address caller, uint256 amount, uint64 expiryBlock)
        external
        onlySystem
    {
        _debit(sponsor, caller, amount);
        reservedBalance[sponsor] += amount;
        escrows[jobId] = Escrow({sponsor: sponsor, reserved: amount, paid: 0, expiryBlock: expiryBlock});
    }

    /// @notice Pays `amount` from an escrow, capped at its remaining balance.
    /// @param jobId The job's id.
    /// @param amount The amount in base units.
    /// @param expiryBlock The block after which the escrow may be released.
    function pay(bytes32 jobId, uint256 amount, uint64 expiryBlock) external onlySystem {
        Escrow storage escrow = escrows[jobId];
        uint256 remaining = escrow.reserved - escrow.paid;
        if (amount > remaining) amount = remaining;
        escrow.paid += amount;
        escrow.expiryBlock = expiryBlock;
        reservedBalance[escrow.sponsor] -= amount;
    }

    /// @notice Returns the rest of an escrow to its sponsor.
    /// @param jobId The job's id.
    function release(bytes32 jobId) external onlySystem {
        _releaseEscrow(jobId);
    }

    /// @notice Transfers `amount` from the sponsor's balance to the Scheduler, for rent or an execution.
    /// @param sponsor The account whose wallet balance pays.
    /// @param caller The contract that spends the sponsor's balance.
    /// @param amount The amount in base units.
    function charge(address sponsor, address caller, uint256 amount) external onlySystem {
        _debit(sponsor, caller, amount);
        SafeTransferLib.safeTransferETH(msg.sender, amount);
    }

    function _debit(address sponsor, address caller, uint256 amount) private {
        uint256 available = availableBalance[sponsor];
        if (available < amount) revert InsufficientBalance(available, amount);
        availableBalance[sponsor] = available - amount;

        uint256 allowed = allowance[sponsor][caller];
        if (sponsor == caller || allowed == type(uint256).max) return;
        if (allowed < amount) revert InsufficientAllowance(allowed, amount);
        allowance[sponsor][caller] = allowed - amount;
    }

    function _releaseEscrow(bytes32 jobId) private {
        Escrow memory escrow = escrows[jobId];
        delete escrows[jobId];
        reservedBalance[escrow.sponsor] -= escrow.reserved - escrow.paid;
        availableBalance[escrow.sponsor] += escrow.reserved - escrow.paid;
    }
}
