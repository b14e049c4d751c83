// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {LibString} from "solady/utils/LibString.sol";

import {PartSizes} from "../../src/interfaces/IFrameworkRegistry.sol";
import {DossierError, VerdictError} from "../../src/interfaces/IHarness.sol";
import {DossierLimits} from "../../src/types/Budgets.sol";
import {Terms} from "../../src/types/Terms.sol";
import {CostlyTexts} from "../support/CostlyTexts.sol";
import {vm} from "../support/Vm.sol";

/// @notice Measures the costliest known inputs against the gas limits, and writes `snapshots/judging-gas.json`.
contract JudgingGasTest is CostlyTexts {
    function test_checkTerms_isCheapForAnOrdinaryMarket() external {
        Terms memory terms = _createTerms();
        terms.criteria = LibString.repeat("League games only. ", 7);
        PartSizes memory sizes;
        uint256 gas = _measureGas(address(prompts), abi.encodeCall(prompts.checkTerms, (terms, sizes, _getBudgets(1))));
        _recordGas("checkTerms, 294 bytes of text", gas, 45_000);
    }

    function test_anOrdinaryResolutionIsCheap() external {
        bytes memory dossier = _createDossier(_createEntries(13, LibString.repeat("412 progressive passes. ", 10)));
        bytes memory answer = bytes(_replace(ANSWER, "//e1", "//e13"));
        _recordGas("checkDossier", _checkDossier(dossier, 1), 1_100_000);
        _recordGas(
            "judgeMessages", _judgeMessages(dossier, LibString.repeat("Weigh each tier with care.\n", 82)), 1_500_000
        );
        _recordGas("readVerdict", _readVerdict(dossier, answer, VerdictError.None), 1_000_000);
    }

    function test_noTextExhaustsARitualCallback() external {
        _measureWorst(1, 9568, 12_000, 8_500_000);
    }

    function test_noTextExhaustsAnOperatorDelivery() external {
        _measureWorst(4, 16_000, 16_000, 15_500_000);
    }

    function _measureWorst(uint16 scale, uint256 dossierBytes, uint256 answerBytes, uint256 limit) private {
        string memory backEnd = scale == 1 ? "worst on Ritual" : "worst with an operator";
        uint256[3] memory worst;
        for (uint256 i; i < UNIT_COUNT; ++i) {
            bytes memory dossier = _createCostlyDossier(i, _getBudgets(scale).maxDossier, dossierBytes);
            uint256 checking = _checkDossier(dossier, scale);
            uint256 rendering = _judgeMessages(dossier, LibString.repeat("\t", 1150 * uint256(scale)));
            uint256 reading = _readVerdict(dossier, _createCostlyAnswer(i, answerBytes), VerdictError.QuoteNotFound);
            if (checking > worst[0]) worst[0] = checking;
            if (rendering > worst[1]) worst[1] = rendering;
            if (reading > worst[2]) worst[2] = reading;
        }
        _recordGas(string.concat(backEnd, ": checkDossier"), worst[0], limit);
        _recordGas(string.concat(backEnd, ": judgeMessages"), worst[1], limit);
        _recordGas(string.concat(backEnd, ": readVerdict"), worst[2], limit);
    }

    function _getLargestLimits(uint16 scale) private pure returns (DossierLimits memory) {
        return DossierLimits({total: _getBudgets(scale).maxDossier, entry: _getBudgets(scale).entry});
    }

    function _checkDossier(bytes memory dossier, uint16 scale) private view returns (uint256) {
        (DossierError errorCode,) = harness.checkDossier(_createTerms(), dossier, _getLargestLimits(scale));
        vm.assertTrue(errorCode == DossierError.None, "accepted");
        return _measureGas(
            address(harness), abi.encodeCall(harness.checkDossier, (_createTerms(), dossier, _getLargestLimits(scale)))
        );
    }

    function _judgeMessages(bytes memory dossier, string memory judge) private view returns (uint256) {
        return _measureGas(
            address(prompts),
            abi.encodeCall(
                prompts.judgeMessages, (_createTerms(), bytes(judge), _toEvidence(dossier), 0, _getFirstTry())
            )
        );
    }

    function _readVerdict(bytes memory dossier, bytes memory answer, VerdictError expected)
        private
        view
        returns (uint256)
    {
        dossier = _toEvidence(dossier);
        (VerdictError errorCode,) = harness.readVerdict(_createTerms(), dossier, answer);
        vm.assertTrue(errorCode == expected, "read to the end");
        return _measureGas(address(harness), abi.encodeCall(harness.readVerdict, (_createTerms(), dossier, answer)));
    }

    function _measureGas(address target, bytes memory call) private view returns (uint256 used) {
        uint256 before = gasleft();
        (bool ok,) = target.staticcall(call);
        used = before - gasleft();
        vm.assertTrue(ok, "no revert");
    }

    function _recordGas(string memory name, uint256 gas, uint256 limit) private {
        vm.snapshotValue("judging-gas", name, gas);
        vm.assertLt(gas, limit, name);
    }
}
