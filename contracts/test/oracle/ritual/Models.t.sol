// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {JobKind, JobState} from "../../../src/interfaces/IOracle.sol";
import {AGENT_PRECOMPILE, IModelRegistry, LLM_PRECOMPILE, MODEL_REGISTRY} from "../../../src/oracle/ritual/System.sol";
import {RitualMock} from "../../support/RitualMock.sol";
import {RitualClientTestBase} from "../../support/RitualTestBase.sol";
import {vm} from "../../support/Vm.sol";
import {LibBytes} from "solady/utils/LibBytes.sol";
import {LibString} from "solady/utils/LibString.sol";

contract RitualModelsTest is RitualClientTestBase {
    string private constant MODEL = "deepseek-ai/DeepSeek-V4-Flash-0731";
    RitualMock private constant REGISTRY = RitualMock(address(MODEL_REGISTRY));

    function test_canRun_needsTheListedModelAndTheKeylessAgent() public {
        string memory model = oracle.MODEL();
        vm.assertTrue(oracle.canRun(model, 6), "the default");
        vm.assertFalse(oracle.canRun(model, 0), "an agent that needs a key");
        vm.assertFalse(oracle.canRun("other", 6), "another model");
        _getMock(address(MODEL_REGISTRY)).revokeAll();
        vm.assertFalse(oracle.canRun(model, 6), "a retired model");
    }

    function test_defaultModel_runsWhileItIsUsable() public {
        _listModel("large", 900);
        uint64 jobId = _open(JobKind.Inference, 0);
        vm.assertEq(oracle.modelOf(jobId), "", "model of a running job");
        _answerInference(jobId, ANSWER);
        vm.assertEq(oracle.modelOf(jobId), MODEL, "model");
    }

    function test_delistedModel_isReplacedInBothPrecompilesAtTheSubstitutesRates() public {
        REGISTRY.delistModel(MODEL);
        REGISTRY.listModel("substitute", 10.792e12, 21.584e12);
        _assertFees(0.2 ether, 0.33 ether);
        oracle.topUp{value: 20 ether}();

        _answerResearch(_openResearch(), ANSWER);
        _answerInference(_open(JobKind.Inference, 0), ANSWER);
        address[2] memory precompiles = [AGENT_PRECOMPILE, LLM_PRECOMPILE];
        for (uint64 i; i < 2; ++i) {
            bytes memory input = _getMock(precompiles[i]).lastInput();
            vm.assertTrue(LibBytes.contains(input, "substitute"), "the input names the substitute");
            vm.assertFalse(LibBytes.contains(input, bytes(MODEL)), "the input names the delisted model");
            vm.assertEq(oracle.modelOf(i + 1), "substitute", "model");
        }
    }

    function test_selectModel_takesTheLargestUsableModelAndTheFirstOfEquals() public {
        REGISTRY.delistModel(MODEL);
        _listModel("small", 8);
        _listModel("large", 70);
        _listModel("equal", 70);
        _listModel(LibString.repeat("n", 65), 900);
        _listModel("image", 900);
        REGISTRY.listModel("image", 0, 0);
        _listModel("short context", 900);
        REGISTRY.setModelSize("short context", 900e18, 10_240 + 8191);
        vm.assertEq(oracle.selectModel().name, "large", "substitute");

        REGISTRY.setRates(1, 1);
        vm.assertEq(oracle.selectModel().name, MODEL, "after a relisting");
    }

    function test_scheduledJob_keepsItsModelWhenTheRegistryChanges() public {
        REGISTRY.delistModel(MODEL);
        _listModel("small", 8);
        uint64 jobId = _open(JobKind.Inference, 0);
        _listModel("large", 70);
        _answerInference(jobId, ANSWER);
        vm.assertTrue(LibBytes.contains(_getMock(LLM_PRECOMPILE).lastInput(), "small"), "input");
        vm.assertEq(oracle.modelOf(jobId), "small", "model");
    }

    function test_jobs_waitWhileNoModelIsUsable() public {
        REGISTRY.setRates(0, 2.1584e12);
        vm.assertFalse(oracle.isAvailable(), "with an unpriced model");
        uint64[2] memory jobIds = [_openResearch(), _open(JobKind.Inference, 0)];
        _assertState(jobIds[0], JobState.Waiting);
        _assertState(jobIds[1], JobState.Waiting);

        _listModel("small", 8);
        vm.assertTrue(oracle.isAvailable(), "with a substitute");
        oracle.scheduleWaitingJobs();
        _assertState(jobIds[0], JobState.Running);
        _assertState(jobIds[1], JobState.Running);
        REGISTRY.delistModel("small");
        vm.assertFalse(oracle.isAvailable(), "without the substitute");
    }

    function test_isAvailable_doesNotListModelsWhileTheLatestJobsModelIsUsable() public {
        REGISTRY.delistModel(MODEL);
        _listModel("small", 8);
        _open(JobKind.Inference, 0);
        vm.mockCallRevert(address(REGISTRY), abi.encodeCall(IModelRegistry.getAllModels, ()), "");
        vm.assertFalse(oracle.selectModel().isUsable, "selection without the list");
        vm.assertTrue(oracle.isAvailable(), "available");
    }

    function _listModel(string memory name, uint256 billions) private {
        REGISTRY.listModel(name, 1e12, 1e12);
        REGISTRY.setModelSize(name, billions * 1e18, 131_072);
    }
}
