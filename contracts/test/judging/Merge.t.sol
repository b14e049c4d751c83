// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {DossierEntry} from "../../src/libraries/Dossier.sol";
import {Evidence} from "../../src/libraries/Evidence.sol";
import {JudgingTestBase} from "../support/JudgingTestBase.sol";
import {bound, vm} from "../support/Vm.sol";
import {LibString} from "solady/utils/LibString.sol";

contract MergeTest is JudgingTestBase {
    function test_merge_dropsADuplicateButNotACopyFromAnotherPage() external view {
        bytes memory copy = _toEvidence(_createDossier(_replace(ENTRY, "/pedri", "/other")));
        bytes memory both = _toEvidence(_createDossier());
        vm.assertEq(_merge(both, both, 4000).length, 2, "duplicates");
        vm.assertEq(_merge(copy, both, 4000).length, 3, "another page");
    }

    function test_merge_keepsEachResearchersSilence() external view {
        string memory silence = _replace(ENTRY, '"e1"', '"no-evidence"');
        bytes memory second = _toEvidence(_createDossier(_replace(silence, "412", "413")));
        DossierEntry[] memory entries = _merge(_toEvidence(_createDossier(silence)), second, 4000);
        vm.assertEq(bytes.concat(entries[0].id, " ", entries[1].id), "no-evidence no-evidence-2", "ids");
    }

    function test_merge_takesEverySubjectBeforeASecondEntryOnOne() external view {
        bytes memory lopsided = bytes.concat(_createDistinct("a", 20, 100), _toEvidence(_createDossier(SECOND_ENTRY)));
        vm.assertEq(_merge(lopsided, "", 400)[1].subject, "Yamal", "the second entry's subject");
    }

    function testFuzz_merge_favoursNeitherResearcher(uint8 count, uint8 length, uint16 total) external view {
        total = uint16(bound(total, 2300, 4000));
        bytes memory honest = _createDistinct("h", 4, 200);
        bytes memory flood = _createDistinct("f", bound(count, 1, 32), bound(length, 1, 250));
        DossierEntry[] memory entries = _merge(flood, honest, total);
        vm.assertEq(abi.encode(entries), abi.encode(_merge(honest, flood, total)), "either order");
        uint256 honestCount;
        for (uint256 i; i < entries.length; ++i) {
            if (entries[i].text[0] == "h") ++honestCount;
        }
        vm.assertEq(honestCount, 4, "a dossier within half the limit is kept whole");
    }

    function _merge(bytes memory first, bytes memory second, uint256 totalBytes)
        private
        view
        returns (DossierEntry[] memory)
    {
        return Evidence.readEntries(harness.mergeDossiers([bytes(""), first, second], 0, totalBytes));
    }

    function _createDistinct(string memory letter, uint256 count, uint256 length)
        private
        view
        returns (bytes memory evidence)
    {
        for (uint256 i; i < count; ++i) {
            string memory text = string.concat(LibString.repeat(letter, length), LibString.toString(i));
            evidence = bytes.concat(evidence, _toEvidence(_createDossier(_createEntries(1, text))));
        }
    }
}
