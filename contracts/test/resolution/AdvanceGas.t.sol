// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {FixedPointMathLib as Math} from "solady/utils/FixedPointMathLib.sol";
import {LibString} from "solady/utils/LibString.sol";

import {Fees} from "../../src/interfaces/IOracle.sol";
import {OperatorOracle} from "../../src/oracle/OperatorOracle.sol";
import {Resolver} from "../../src/resolution/Resolver.sol";
import {SharedBudget} from "../../src/resolution/SharedBudget.sol";
import {Budgets} from "../../src/types/Budgets.sol";
import {StepKind} from "../../src/types/Step.sol";
import {Terms} from "../../src/types/Terms.sol";
import {CostlyTexts} from "../support/CostlyTexts.sol";
import {Samples} from "../support/Samples.sol";
import {STARTER, Stack} from "../support/Stack.sol";
import {Tarball} from "../support/Tarball.sol";
import {vm} from "../support/Vm.sol";

/// @notice Measures `Resolver.advance` on the operator back end against the transaction gas cap, with the costliest
/// known dossier and answer. Writes `snapshots/advance-gas.json`.
/// @dev Isolation runs each call of a test function as a transaction, with cold storage and the intrinsic cost.
/// forge-config: default.isolate = true
/// forge-config: default.gas_limit = 20000000000
contract AdvanceGasTest is CostlyTexts {
    /// @dev EIP-7825.
    uint256 private constant TRANSACTION_GAS_CAP = 16_777_216;
    uint256 private constant MARKET_ID = 1;

    Stack private stack;
    OperatorOracle private oracle;
    Resolver private resolver;

    function setUp() external {
        stack = Stack(vm.deployCode("Stack.sol:Stack"));
        address[] memory executors = new address[](1);
        string[] memory models = new string[](1);
        (executors[0], models[0]) = (address(this), _createTerms().model);
        Fees memory fees;
        oracle = new OperatorOracle(stack.resolverAddress(), address(0), executors, models, fees);
        (, resolver) = stack.deploy(address(0), oracle, address(0));
    }

    function test_advance_fitsTheCapInAnOrdinaryMarket() external {
        stack.create(2);
        _measureWorst("ordinary market");
    }

    function test_advance_fitsTheCapWithEscapesThroughout() external {
        this.createLargestMarket('"', 2);
        _measureWorst("largest market of escapes");
    }

    /// @dev `Escape` scans such a text up to its final quotation mark, and then copies it byte by byte.
    function test_advance_fitsTheCapInTheCostliestMarket() external {
        this.createLargestMarket(unicode"é", 2);
        _measureWorst("largest non-ASCII market");
    }

    /// @dev External, like the next two, so that its memory is freed.
    function createLargestMarket(string calldata unit, uint256 escapedUnitBytes) external {
        Budgets memory budgets = oracle.budgets();
        uint256 judgeBytes = budgets.messages - SharedBudget.JUDGE_FRAME_BYTES - budgets.maxMarket - budgets.maxDossier;
        Terms memory terms = stack.terms(32);
        terms.frameworkId = stack.registry()
            .register(Tarball.framework("i", "{}", bytes(_fill(unit, judgeBytes / escapedUnitBytes))), "", "");
        // The dossier's subject and source come last, so every entry is compared with every item.
        terms.dossierSubjects = _createNumbered("s", 32);
        terms.dossierSubjects[31] = "Pedri";
        terms.sourceAllowlist =
            _createNumbered(string.concat("https://stats.example/", LibString.repeat("%20", 92)), 32);
        terms.sourceAllowlist[31] = "https://stats.example";
        uint256 criteriaBytes =
            Samples.findLongestCriteria(stack.prompts(), terms, stack.registry().partSizes(terms.frameworkId), budgets);
        terms.criteria = _fill(unit, criteriaBytes / escapedUnitBytes);
        stack.create(terms, Samples.createEvenOdds(32), 1000 ether);
    }

    /// @param tier Makes the researchers' entries differ, so that the merge has the most to compare.
    function submitDossier(uint256 unitIndex, string calldata tier) external {
        bytes memory dossier = _createCostlyDossier(unitIndex, oracle.budgets().maxDossier, oracle.MAX_ANSWER_BYTES());
        _submit(bytes(_replace(string(dossier), '"tier":1', tier)));
    }

    function submitAnswer(uint256 unitIndex) external {
        _submit(_createCostlyAnswer(unitIndex, oracle.MAX_ANSWER_BYTES()));
    }

    function submitAbstention() external {
        _submit(bytes(_replace(ANSWER, '"outcome":1', string.concat('"outcome":', _getOutcomeCount()))));
    }

    function _submit(bytes memory text) private {
        oracle.answer(stack.listOpenJobs(MARKET_ID)[0], text, _createTerms().model, 0);
    }

    function _getOutcomeCount() private view returns (string memory) {
        return LibString.toString(stack.market().pool(MARKET_ID).outcomes);
    }

    function _measureWorst(string memory name) private {
        // The callback reverts, which leaves each result for `advance`.
        vm.mockCallRevert(address(resolver), abi.encodePacked(Resolver.onJobEnded.selector), "");
        // Round 2 has five seats, and carries entries over.
        stack.start(MARKET_ID, STARTER);
        _research(3, '"tier":3', '"tier":3');
        for (uint256 i; i < 3; ++i) {
            this.submitAbstention();
            _advance(StepKind.VerdictAccepted);
        }
        stack.start(MARKET_ID, STARTER);

        uint256[2] memory worst;
        for (uint256 i; i < UNIT_COUNT; ++i) {
            uint256 snapshot = vm.snapshotState();
            worst[0] = Math.max(worst[0], _research(i, '"tier":1', '"tier":2'));
            this.submitAnswer(i);
            worst[1] = Math.max(worst[1], _advance(StepKind.VerdictMalformed));
            vm.revertToState(snapshot);
        }
        vm.snapshotValue("advance-gas", string.concat(name, ": dossier, merge or prompts"), worst[0]);
        vm.snapshotValue("advance-gas", string.concat(name, ": verdict"), worst[1]);
    }

    /// @dev Asserts that the seats' jobs open in at most four calls, and returns the gas of the costliest.
    function _research(uint256 unitIndex, string memory firstTier, string memory secondTier)
        private
        returns (uint256 gasUsed)
    {
        this.submitDossier(unitIndex, firstTier);
        gasUsed = _advance(StepKind.DossierAccepted);
        this.submitDossier(unitIndex, secondTier);
        gasUsed = Math.max(gasUsed, _advance(StepKind.DossierAccepted));
        gasUsed = Math.max(gasUsed, _advanceWithinCap());
        gasUsed = Math.max(gasUsed, _advanceWithinCap());
        vm.assertGe(stack.listOpenJobs(MARKET_ID).length, 3, "seats");
    }

    function _advance(StepKind expected) private returns (uint256 gasUsed) {
        uint256 stepCount = resolver.resolution(MARKET_ID).steps;
        gasUsed = _advanceWithinCap();
        vm.assertTrue(resolver.step(MARKET_ID, stepCount).kind == expected, "step");
    }

    function _advanceWithinCap() private returns (uint256) {
        uint256 gasBefore = gasleft();
        // The remainder covers the intrinsic cost.
        resolver.advance{gas: TRANSACTION_GAS_CAP - 22_000}(MARKET_ID);
        return gasBefore - gasleft();
    }

    /// @dev Returns `count` units, of which the last is a quotation mark.
    function _fill(string memory unit, uint256 count) private pure returns (string memory) {
        return string.concat(LibString.repeat(unit, count - 1), '"');
    }
}
