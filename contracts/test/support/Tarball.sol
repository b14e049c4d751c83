// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ustar} from "../../src/resolution/Ustar.sol";
import {vm} from "./Vm.sol";

/// @notice Builds archives for tests.
library Tarball {
    bytes internal constant MANIFEST = '{"name":"Test","version":"1.0.0"}';

    /// @notice A small framework that the registry accepts.
    function framework() internal pure returns (bytes memory) {
        return framework("Gather evidence.\n", '{"type":"object"}\n', "Weigh the evidence.\n");
    }

    function framework(bytes memory investigator, bytes memory schema, bytes memory judge)
        internal
        pure
        returns (bytes memory)
    {
        return framework(investigator, schema, judge, MANIFEST);
    }

    function framework(bytes memory investigator, bytes memory schema, bytes memory judge, bytes memory manifest)
        internal
        pure
        returns (bytes memory)
    {
        return terminate(
            bytes.concat(
                file("investigator.md", investigator),
                file("judge.md", judge),
                file("manifest.json", manifest),
                file("schemas/dossierV1.json", schema)
            )
        );
    }

    /// @param directory One of those under `frameworks/`.
    function readShipped(string memory directory) internal view returns (bytes memory) {
        string memory root = string.concat("../frameworks/", directory, "/");
        return framework(
            bytes(vm.readFile(string.concat(root, "investigator.md"))),
            bytes(vm.readFile(string.concat(root, "schemas/dossierV1.json"))),
            bytes(vm.readFile(string.concat(root, "judge.md"))),
            bytes(vm.readFile(string.concat(root, "manifest.json")))
        );
    }

    function file(bytes memory path, bytes memory text) internal pure returns (bytes memory) {
        return bytes.concat(
            Ustar.buildHeader(path, text.length), text, new bytes(Ustar.roundUpToBlock(text.length) - text.length)
        );
    }

    /// @notice Ends a run of files.
    function terminate(bytes memory files) internal pure returns (bytes memory) {
        return bytes.concat(files, new bytes(2 * Ustar.BLOCK));
    }
}
