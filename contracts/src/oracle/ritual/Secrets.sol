// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Blob} from "../../libraries/Blob.sol";
import {Codec} from "./Codec.sol";
import {SECRETS_ACCESS} from "./System.sol";
import {ECDSA} from "solady/utils/ECDSA.sol";

/// @notice Stores the encrypted settings that Ritual's agent requires. Any account may store its own.
/// @dev Ritual replaces each secret's key in the prompt with its value, which would let a keyholder rewrite the
/// prompt. A blob of exactly 202 bytes has room for `LLM_PROVIDER` and no other key, and no prompt contains
/// that word. A blob that holds anything else makes only its own jobs fail.
abstract contract Secrets {
    uint256 private constant BLOB_BYTES = 202;
    uint256 private constant SIGNATURE_BYTES = 65;
    bytes1 private constant UNCOMPRESSED_KEY = 0x04;

    /// @dev A `Blob` of the encrypted secret, then the signature.
    mapping(address keyholder => mapping(address executor => address)) private _secrets;

    /// @notice Emitted when `keyholder` stores or replaces its secret for `executor`.
    event SecretLodged(address indexed keyholder, address indexed executor);

    /// @notice Thrown by `lodgeSecret` if the blob's `length` is not 202 bytes, or its first byte is not 0x04.
    error MalformedSecret(uint256 length);
    /// @notice Thrown by `lodgeSecret` if the first byte of the caller's address, `keyholder`, is zero.
    error KeyholderStartsWithZero(address keyholder);
    /// @notice Thrown by `lodgeSecret` if the signature is not the caller's, for this executor, blob and chain.
    error WrongSecretSignature();
    /// @notice Thrown by `lodgeSecret` if the caller has not granted this contract access to `blobHash`.
    error SecretNotGranted(bytes32 blobHash);

    /// @notice Stores the caller's secret for one executor. The caller must first grant this contract access to it
    /// in Ritual's SecretsAccessControl.
    /// @param executor The TEE address of the executor.
    /// @param blob The secret, encrypted to the executor's public key with ECIES.
    /// @param signature The caller's 65-byte EIP-191 signature of Ritual's secret authorization for `blob`.
    function lodgeSecret(address executor, bytes calldata blob, bytes calldata signature) external {
        if (blob.length != BLOB_BYTES || blob[0] != UNCOMPRESSED_KEY) revert MalformedSecret(blob.length);
        // A lax parser might accept such an address without its zeros, which would free room for a second key.
        if (bytes20(msg.sender)[0] == 0) revert KeyholderStartsWithZero(msg.sender);
        bytes32 blobHash = keccak256(blob);
        bytes32 digest = ECDSA.toEthSignedMessageHash(Codec.encodeSecretAuthorization(executor, msg.sender, blobHash));
        if (signature.length != SIGNATURE_BYTES || ECDSA.tryRecoverCalldata(digest, signature) != msg.sender) {
            revert WrongSecretSignature();
        }
        if (!SECRETS_ACCESS.checkAccess(msg.sender, address(this), blobHash)) revert SecretNotGranted(blobHash);

        _secrets[msg.sender][executor] = Blob.write(bytes.concat(blob, signature));
        emit SecretLodged(msg.sender, executor);
    }

    /// @notice Checks whether an agent job of `keyholder` can run on `executor`.
    /// @param keyholder The owner of the secret.
    /// @param executor The TEE address of the executor.
    /// @return True if a secret is stored and its grant to this contract is still valid.
    function hasSecret(address keyholder, address executor) public view returns (bool) {
        return _secrets[keyholder][executor] != address(0)
            && SECRETS_ACCESS.checkAccess(keyholder, address(this), keccak256(_readSecret(keyholder, executor).blob));
    }

    function _readSecret(address keyholder, address executor) internal view returns (Codec.Secret memory) {
        address pointer = _secrets[keyholder][executor];
        return Codec.Secret({
            owner: keyholder,
            blob: Blob.read(pointer, 0, BLOB_BYTES),
            signature: Blob.read(pointer, BLOB_BYTES, BLOB_BYTES + SIGNATURE_BYTES)
        });
    }
}
