// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @notice Emulates Ritual's grants, by which an owner lets a contract use an encrypted secret.
contract SecretsAccessControl {
    /// @dev Ritual publishes the types of these fields. The emulator stores a policy but does not enforce it.
    struct Policy {
        string[] list0;
        string[] list1;
        string[] list2;
        string[] list3;
        string[] list4;
        string text0;
        string text1;
    }

    struct Grant {
        uint256 expiresAtBlock;
        bytes policy;
    }

    mapping(address owner => mapping(address delegate => mapping(bytes32 hash => Grant))) private grants;

    /// @notice Thrown by `grantAccess` if `expiresAtBlock` is not after the current block.
    error AlreadyExpired(uint256 expiresAtBlock);

    /// @notice Lets a delegate use one of the caller's secrets.
    /// @param delegate The contract that may use the secret.
    /// @param hash The keccak256 of the encrypted secret.
    /// @param expiresAtBlock The first block at which the grant is invalid.
    /// @param policy The policy, which is stored but not enforced.
    function grantAccess(address delegate, bytes32 hash, uint256 expiresAtBlock, Policy calldata policy) external {
        if (expiresAtBlock <= block.number) revert AlreadyExpired(expiresAtBlock);
        grants[msg.sender][delegate][hash] = Grant({expiresAtBlock: expiresAtBlock, policy: abi.encode(policy)});
    }

    /// @notice Deletes one of the caller's grants.
    /// @param delegate The contract that may use the secret.
    /// @param hash The keccak256 of the encrypted secret.
    function revokeAccess(address delegate, bytes32 hash) external {
        delete grants[msg.sender][delegate][hash];
    }

    /// @notice Checks whether a delegate has an unexpired grant for a secret.
    /// @param owner The secret's owner.
    /// @param delegate The contract that may use the secret.
    /// @param hash The keccak256 of the encrypted secret.
    function checkAccess(address owner, address delegate, bytes32 hash)
        external
        view
        returns (bool granted, Policy memory policy)
    {
        Grant storage grant = grants[owner][delegate][hash];
        granted = block.number < grant.expiresAtBlock;
        if (granted) policy = abi.decode(grant.policy, (Policy));
    }
}
