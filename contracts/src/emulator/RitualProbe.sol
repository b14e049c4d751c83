// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice A minimal client of Ritual's precompiles and Scheduler, for testing an encoding manually and for the
/// emulator's own tests. Anyone may call it, so it must hold nothing of value.
contract RitualProbe {
    struct Step {
        address target;
        bytes input;
    }

    /// @notice From the last `run`: the transaction hash at 0x0830, and the return data of its last step.
    bytes32 public jobId;
    /// @notice The return data of the last step of the last `run`.
    bytes public returned;
    /// @notice The arguments and the sender of the last callback.
    bytes32 public deliveredJobId;
    /// @notice The result of the last callback.
    bytes public delivered;
    /// @notice The sender of the last callback.
    address public deliveredBy;
    /// @notice Whether every run and callback reverts.
    bool public refusing;

    /// @notice Thrown by `run` and the callbacks while `refusing` is set.
    error Refusing();
    /// @notice Thrown by `run` if a step reverts with `reason`.
    error StepFailed(bytes reason);

    /// @notice Sets `refusing`.
    /// @param value The new value.
    function setRefusing(bool value) external {
        refusing = value;
    }

    /// @notice Makes calls in order, and stores the last return data.
    /// @param steps The calls.
    function run(Step[] memory steps) public {
        if (refusing) revert Refusing();
        (bool success, bytes memory data) = address(0x0830).staticcall("");
        jobId = abi.decode(data, (bytes32));
        for (uint256 i; i < steps.length; ++i) {
            (success, data) = steps[i].target.call(steps[i].input);
            if (!success) revert StepFailed(data);
        }
        returned = data;
    }

    /// @notice The Scheduler's callback.
    /// @param data The ABI-encoded steps to run.
    function onScheduledExecution(uint256, bytes calldata data) external {
        run(abi.decode(data, (Step[])));
    }

    /// @notice Stores an agent job's result.
    /// @param id Ritual's id of the job.
    /// @param result The ABI-encoded result.
    function onSovereignAgentResult(bytes32 id, bytes calldata result) external {
        if (refusing) revert Refusing();
        (deliveredJobId, delivered, deliveredBy) = (id, result, msg.sender);
    }
}
