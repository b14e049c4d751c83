// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {VerdictError} from "../interfaces/IHarness.sol";
import {MAX_SEATS} from "./Resolution.sol";
import {Award} from "./Settlement.sol";

enum SeatState {
    /// Its next job has not been opened.
    Due,
    Open,
    Done,
    /// It gave too many malformed answers.
    Abstained
}

/// @notice A researcher or a seat of the current phase, in one storage slot.
/// @param needsFee Whether its next job must be paid for.
/// @param hasFailed Whether its last job failed or gave an unusable dossier.
/// @param outcome The seat's vote, if it is `Done`.
struct Seat {
    uint64 jobId;
    SeatState state;
    bool needsFee;
    bool hasFailed;
    uint32 tryCount;
    uint8 malformedCount;
    VerdictError lastError;
    uint8 outcome;
    uint16 confidenceBps;
    uint32 citedMask;
}

/// @notice The part of a resolution that only `Resolver` reads.
struct RoundState {
    /// @dev Blobs in the form of `Evidence`: each researcher's accepted dossier.
    address firstDossier;
    /// @dev The prepaid wei that is left for retries.
    uint96 spareFees;

    address secondDossier;
    /// @dev The size limit of the round's dossiers. It is stored because a long market's is costly to compute.
    uint16 dossierBytes;

    address starter;
    /// @dev Selects the phase's executors.
    uint16 draw;
    /// @dev Judge jobs over all rounds. It makes each seed new.
    uint16 judgmentCount;
    uint8 earlyCount;
    uint8 pauseCount;
    /// @dev Whether the last jobs used a keyholder that their payer chose.
    bool hasOwnKeyholder;
    /// @dev How many of `awards` are early bonds.
    uint8 earlyAwardCount;
    uint32 reopenedAt;

    Seat[MAX_SEATS] seats;
    /// @dev See `RoundEarnings`.
    Award[] awards;
}
