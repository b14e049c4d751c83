// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice The escaped size of each part of a framework that goes into a prompt.
struct PartSizes {
    uint16 investigator;
    uint16 schema;
    uint16 judge;
}

interface IFrameworkRegistry {
    /// @notice Thrown if `frameworkId` is not registered.
    error UnknownFramework(bytes32 frameworkId);

    /// @notice Returns the escaped size of each part of a framework.
    /// @param frameworkId The SHA-256 of the framework's archive.
    function partSizes(bytes32 frameworkId) external view returns (PartSizes memory);

    /// @notice Returns the unescaped texts from which prompts are built.
    /// @param frameworkId The SHA-256 of the framework's archive.
    function parts(bytes32 frameworkId)
        external
        view
        returns (bytes memory investigator, bytes memory schema, bytes memory judge);

    /// @notice Returns a framework's archive.
    /// @param frameworkId The SHA-256 of the framework's archive.
    function tarballOf(bytes32 frameworkId) external view returns (bytes memory);
}
