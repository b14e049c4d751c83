//! The contracts of protocol 1, as compiled.

use alloy_primitives::b256;

use crate::builds::Build;

#[rustfmt::skip]
pub(super) const BUILDS: &[Build] = &[
    Build { name: "Clerk", hash: b256!("0xed8cd371f1a25be380d757a7427f76ed72e218604ede1be740eed05451b338d7"), immutables: &[("COURT_PROMPTS", &[274, 2166, 2956, 3372, 4977, 6428, 7009, 7259]), ("HEARINGS", &[1683, 5966, 9085, 10546]), ("MARKET", &[203, 1971, 4207, 6251, 8389]), ("ORACLE", &[493, 9018, 13634, 14144]), ("REGISTRY", &[3544, 7417, 9323]), ("RULES", &[441, 8068, 9258, 10740, 11420, 11767])] },
    Build { name: "Court", hash: b256!("0x0da3dc75e4ea5cddbf012935f4304e7af3cd427ee24187261479b47644a15b40"), immutables: &[("CLERK", &[467, 622, 3448, 4731, 7636]), ("COLLATERAL", &[1051, 4357, 6310, 6766, 11721]), ("HEARINGS", &[523, 3340, 5422, 6242, 8386, 9478, 12051]), ("MARKET", &[399, 7129, 11366, 11678]), ("ORACLE", &[1190, 3867, 5573, 6118, 8551]), ("RESOLVER", &[4468, 6860, 7228]), ("VOTE", &[2201, 2828, 6591, 12383])] },
    Build { name: "CourtLens", hash: b256!("0xc5b16c7d8f21bcd56f61ce6e05a01b85831729705156e71db110c5184b757d72"), immutables: &[("COURT", &[871, 2127, 4210, 4394, 4644, 4870, 5283, 9698]), ("HEARINGS", &[1972, 3247, 4277, 5417, 7647]), ("VOTE", &[206, 1099, 1159, 2325, 9757])] },
    Build { name: "CourtPrompts", hash: b256!("0x239390ccfe22116229655b258f5a336461f72301f0074a00333cccc42b7fd09b"), immutables: &[] },
    Build { name: "CourtRules", hash: b256!("0x17e5ba28e41f12b4c417abe9a184e04e7f5b823d99c27d597bc4f03253b4faaa"), immutables: &[] },
    Build { name: "FrameworkRegistry", hash: b256!("0x25e54dcddb68f05e77e6362ac60a8f7cacb47410c3d1f291b86f72ae33fe26e3"), immutables: &[] },
    Build { name: "Harness", hash: b256!("0x386857584abe276fc54948f984c8f2c4f4689816169c76863b0df11fd695de5f"), immutables: &[] },
    Build { name: "Hearings", hash: b256!("0x5801c3eb39e5452d5813546816bb373a145374af7e6511faabf82d4f63266b50"), immutables: &[("CLERK", &[441, 1658, 2173, 14906, 17836]), ("COURT", &[2970, 3697, 5083, 7520, 10899, 12570, 13352, 16590, 19318, 20031]), ("ORACLE", &[637, 7453, 8287, 14544, 16306, 17345])] },
    Build { name: "Lens", hash: b256!("0x8556c0c747950f8a67987f5019a8004502282d5c7c97a0cf412417730e4a3fd3"), immutables: &[("MARKET", &[498, 1326, 1465, 3513, 4618, 7251, 8922, 10176, 12130, 13374])] },
    Build { name: "Market", hash: b256!("0x3939a4d75f29348edb14aff7b91ce2e3e2daf771e96339998cdaa81a08540552"), immutables: &[("BOUNTY", &[3211, 11672, 14847]), ("COLLATERAL", &[1555, 1862, 2882, 6559, 7476, 8049, 8792, 8890, 11713]), ("MIN_LIQUIDITY", &[8951, 10018]), ("RESOLVER", &[1358, 7914, 9317, 9915, 13378])] },
    Build { name: "OperatorOracle", hash: b256!("0x254ef5b1af1b03620c842c3721a7c91439c3d051ff20ccd13b83353c79c8693e"), immutables: &[("COURT", &[1742, 5072]), ("EXECUTORS", &[4698, 6579]), ("RESOLVER", &[997, 4564])] },
    Build { name: "Prompts", hash: b256!("0xcf0c7c943419f241061567c36eaec1dc4b396b5599c158465e865a1593f8f49e"), immutables: &[] },
    Build { name: "Resolver", hash: b256!("0x38429ff70641b2b5b946764ae138ff2ff8fed6cd12850ec2171c835d429c9d7a"), immutables: &[("COURT", &[6884, 13751]), ("HARNESS", &[1729, 6628, 15146, 16398]), ("MARKET", &[400, 1274, 1519, 2450, 3561, 7125, 9982, 11337]), ("ORACLE", &[517, 2676, 3801, 4811, 6817, 7359, 10388, 11475, 11949, 13238, 14145, 16117, 17457]), ("PROMPTS", &[2977, 4970, 6561, 16929]), ("REGISTRY", &[2595, 5070, 6951, 16779])] },
    Build { name: "RitualOracle", hash: b256!("0xac2156a78b660f99fd8d2aeb7d25c8de45e9c1b08dd3b7d3479b9dee525ee388"), immutables: &[("COURT", &[1602, 4779]), ("KEYHOLDER", &[1270, 1511, 4405, 13431]), ("RESOLVER", &[543, 4300])] },
    Build { name: "Vote", hash: b256!("0xbec9dab392b389a5fe5e813dcd2f4b88565ab1ea280825ada5d1aa74ef4d3028"), immutables: &[("COURT", &[839, 3112]), ("MARKET", &[287, 914, 4388]), ("TOKEN", &[711, 1324, 4298])] },
];
