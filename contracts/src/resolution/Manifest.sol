// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Json, JsonError, JsonKind, JsonValue} from "../libraries/Json.sol";
import {CONTROLS, HEX_DIGITS, Text} from "../libraries/Text.sol";

/// @notice The fields of `manifest.json` that the chain needs.
struct ManifestFields {
    string name;
    string version;
    /// @dev Zero for a framework that is not a fork.
    bytes32 parent;
    bytes schemaPath;
}

library Manifest {
    using Json for JsonValue;
    using Text for bytes;

    uint256 private constant MAX_NAME = 64;
    uint256 private constant MAX_VERSION = 32;

    /// @notice Thrown if manifest.json is not one JSON object.
    error ManifestNotJson(JsonError errorCode);
    /// @notice Thrown if `field` of manifest.json is missing or invalid.
    error BadManifestField(string field);

    /// @param text Known to be UTF-8.
    function read(bytes memory text) internal pure returns (ManifestFields memory) {
        if (!text.trim().hasAt(0, "{")) revert ManifestNotJson(JsonError.NotJson);
        (JsonError errorCode, JsonValue memory root) = Json.parseDocument(text);
        if (errorCode != JsonError.None) revert ManifestNotJson(errorCode);

        JsonValue memory schema = root.get("dossierSchema");
        if (schema.kind != JsonKind.Missing && schema.kind != JsonKind.String) {
            revert BadManifestField("dossierSchema");
        }
        return ManifestFields({
            name: _readLine(root, "name", MAX_NAME),
            version: _readLine(root, "version", MAX_VERSION),
            parent: _readParent(root.get("parent")),
            schemaPath: schema.kind == JsonKind.Missing ? bytes("schemas/dossierV1.json") : schema.text
        });
    }

    function _readLine(JsonValue memory root, string memory field, uint256 limit) private pure returns (string memory) {
        bytes memory line = root.get(bytes(field)).asString();
        if (line.trim().length == 0 || line.length > limit || !line.consistsOf(~CONTROLS)) {
            revert BadManifestField(field);
        }
        return string(line);
    }

    function _readParent(JsonValue memory value) private pure returns (bytes32) {
        if (value.kind == JsonKind.Missing || value.kind == JsonKind.Literal) return 0;
        bytes memory text = value.asString();
        if (text.length != 66 || !text.hasAt(0, "0x") || text.skip(2, HEX_DIGITS) != 66) {
            revert BadManifestField("parent");
        }
        uint256 id;
        for (uint256 i = 2; i < 66; ++i) {
            uint256 digit = text.byteAt(i);
            id = id << 4 | (digit & 0xf) + (digit >> 6) * 9;
        }
        return bytes32(id);
    }
}
