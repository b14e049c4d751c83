// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Fees, IOracleClient, JobError, JobKind, JobState, Request} from "../../src/interfaces/IOracle.sol";
import {RitualOracle} from "../../src/oracle/RitualOracle.sol";
import {
    AGENT_PRECOMPILE,
    ASYNC_DELIVERY,
    LLM_PRECOMPILE,
    MODEL_REGISTRY,
    SCHEDULER,
    SECRETS_ACCESS,
    TEE_REGISTRY,
    TX_HASH_PRECOMPILE,
    WALLET
} from "../../src/oracle/ritual/System.sol";
import {RitualMock} from "./RitualMock.sol";
import {vm} from "./Vm.sol";
import {ECDSA} from "solady/utils/ECDSA.sol";

/// @notice A `RitualOracle` on mocks of Ritual's system contracts, with two valid executors.
abstract contract RitualTestBase {
    uint256 internal constant KEY = 0xA11CE;
    address internal constant FIRST = address(0xE1);
    address internal constant SECOND = address(0xE2);
    bytes32 internal constant SCHEDULING_TX_HASH = keccak256("scheduling transaction");
    bytes32 internal constant RUN_TX_HASH = keccak256("scheduled transaction");
    /// @dev The escrow of 2.263247 RITUAL, 0.001 for validators, and 16 million gas at 20 gwei.
    uint256 internal constant INFERENCE_RESERVE = 5e11 + 2.1584e12 * 1_048_576 + 0.001 ether + 0.32 ether;

    RitualOracle internal oracle;
    bytes internal blob = bytes.concat(hex"04", new bytes(201));

    function _deployOracle(address resolver, address hearings) internal {
        bytes memory code = address(new RitualMock()).code;
        address[8] memory system = [
            address(WALLET),
            address(SCHEDULER),
            address(TEE_REGISTRY),
            address(SECRETS_ACCESS),
            address(MODEL_REGISTRY),
            AGENT_PRECOMPILE,
            LLM_PRECOMPILE,
            TX_HASH_PRECOMPILE
        ];
        for (uint256 i; i < system.length; ++i) {
            vm.etch(system[i], code);
        }
        RitualMock registry = _getMock(address(TEE_REGISTRY));
        registry.addService(address(0xDEB6), 0, true);
        registry.addService(FIRST, 1, true);
        registry.addService(address(0xBAD), 1, false);
        registry.addService(SECOND, 1, true);
        _getMock(address(SCHEDULER)).setRent(1e13);
        _getMock(address(MODEL_REGISTRY)).setRates(1.0792e12, 2.1584e12);
        _setTxHash(SCHEDULING_TX_HASH);

        oracle = new RitualOracle(resolver, hearings, vm.addr(KEY));
        _storeSecret(FIRST, blob, FIRST);
        _storeSecret(SECOND, blob, SECOND);
        oracle.topUp{value: 10 ether}();
    }

    function _storeSecret(address executor, bytes memory secret, address signedFor) internal {
        bytes memory message = abi.encodePacked(
            "RITUAL_SECRET_AUTHORIZATION_V1\x00\x35precompile:0x000000000000000000000000000000000000080c",
            block.chainid,
            signedFor,
            vm.addr(KEY),
            keccak256(secret)
        );
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(KEY, ECDSA.toEthSignedMessageHash(message));
        vm.prank(vm.addr(KEY));
        oracle.lodgeSecret(executor, secret, abi.encodePacked(r, s, v));
    }

    function _answerResearch(uint64 jobId, bytes memory text) internal {
        _runScheduled(jobId);
        _deliverResult(abi.encode(true, "", text));
    }

    function _answerInference(uint64 jobId, bytes memory text) internal {
        bytes[] memory choices = new bytes[](1);
        choices[0] = abi.encode(0, "stop", abi.encode("assistant", text));
        bytes memory completion = abi.encode("id", "chat.completion", 0, "model", "", "auto", 1, choices);
        _getMock(LLM_PRECOMPILE).setReturnData(abi.encode("", abi.encode(false, completion, "", "")));
        _runScheduled(jobId);
    }

    function _runScheduled(uint64 jobId) internal {
        _runScheduled(jobId, RUN_TX_HASH);
    }

    function _runScheduled(uint64 jobId, bytes32 txHash) internal {
        uint256 gas = oracle.job(jobId).kind == JobKind.Inference ? 16_000_000 : 6_000_000;
        _setTxHash(txHash);
        vm.prank(address(SCHEDULER));
        oracle.onScheduledExecution{gas: gas}(0, abi.encode(jobId));
        _setTxHash(SCHEDULING_TX_HASH);
    }

    function _deliverResult(bytes memory result) internal {
        _deliverResult(RUN_TX_HASH, result);
    }

    function _deliverResult(bytes32 ritualJobId, bytes memory result) internal {
        vm.prank(ASYNC_DELIVERY);
        oracle.onSovereignAgentResult{gas: 12_000_000}(ritualJobId, result);
    }

    function _setTxHash(bytes32 txHash) internal {
        _getMock(TX_HASH_PRECOMPILE).setReturnData(abi.encode(txHash));
    }

    function _getMock(address target) internal pure returns (RitualMock) {
        return RitualMock(target);
    }
}

/// @notice Makes the test contract the oracle's client.
abstract contract RitualClientTestBase is RitualTestBase, IOracleClient {
    bytes internal constant ANSWER = "the answer";

    uint64 internal lastEndedJobId;

    function setUp() external {
        _deployOracle(address(this), address(0));
    }

    function onJobEnded(uint64 jobId) external {
        lastEndedJobId = jobId;
    }

    function requestOf(uint64) external view returns (Request memory request) {
        (request.prompt, request.model) = ("the prompt", oracle.MODEL());
    }

    /// @dev Takes consecutive seats, from 0.
    function _openResearch() internal returns (uint64) {
        return _open(JobKind.Research, oracle.jobCount());
    }

    function _open(JobKind kind, uint256 seat) internal returns (uint64) {
        return oracle.open(kind, seat, address(0), new address[](0));
    }

    function _assertState(uint64 jobId, JobState state) internal view {
        vm.assertEq(uint8(oracle.job(jobId).state), uint8(state), "state");
    }

    function _assertFailure(uint64 jobId, JobError failure) internal view {
        vm.assertEq(uint8(oracle.job(jobId).failure), uint8(failure), "failure");
    }

    function _assertFees(uint256 agentFee, uint256 inferenceFee) internal view {
        Fees memory fees = oracle.fees();
        vm.assertEq(fees.research, agentFee, "research fee");
        vm.assertEq(fees.snapshot, agentFee, "snapshot fee");
        vm.assertEq(fees.inference, inferenceFee, "inference fee");
    }
}
