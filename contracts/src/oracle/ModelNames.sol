// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {SafeCastLib} from "solady/utils/SafeCastLib.sol";

/// @notice Interns model names, so that a job stores its model as a number. Numbers start at 1.
abstract contract ModelNames {
    using SafeCastLib for uint256;

    string[] internal _modelNames;
    mapping(string model => uint16) internal _modelNumbers;

    /// @return number The number of `model`, which is assigned on the first call.
    function _internModel(string memory model) internal returns (uint16 number) {
        number = _modelNumbers[model];
        if (number != 0) return number;
        _modelNames.push(model);
        number = _modelNumbers[model] = _modelNames.length.toUint16();
    }

    /// @return An empty string if `number` is 0.
    function _getModelName(uint16 number) internal view virtual returns (string memory) {
        return number == 0 ? "" : _modelNames[number - 1];
    }
}
