// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @dev The base units of shares in one lot. A lot at a price of `p` cents costs exactly `p` base units.
uint256 constant LOT = 100;
/// @dev The highest price of an order, in cents. The lowest is 1.
uint256 constant MAX_PRICE = 99;
/// @dev The maximum number of orders that one address has in one market.
uint256 constant MAX_ORDERS = 32;

/// @notice The arguments of a limit order.
/// @param outcome The outcome's index.
/// @param isNo Whether it trades No on `outcome`: one share of every other outcome.
/// @param isSell Whether it sells. Otherwise it buys.
/// @param price The limit in cents, before the fee of any part that fills at once.
/// @param shares A multiple of `LOT`.
/// @param expiresAt Zero, or one of the next two whole hours, midnights or Monday midnights in UTC.
/// @param isPostOnly Whether to revert if any part would fill at once.
struct LimitOrder {
    uint8 outcome;
    bool isNo;
    bool isSell;
    uint8 price;
    uint256 shares;
    uint32 expiresAt;
    bool isPostOnly;
}

/// @notice A resting order, in one storage slot that later orders reuse.
struct Order {
    /// @dev The size when it was placed or last collected.
    uint80 lots;
    /// @dev The level's scale at that time. See `Level`.
    uint80 mantissa;
    uint40 exponent;
    /// @dev The expiry divided by one hour, or zero.
    uint24 expiryHour;
    uint8 price;
    /// @dev The asset (see `Assets`) times two, plus one for a sale.
    uint8 kind;
    /// @dev The number of earlier orders in this slot, which keeps a stale id from cancelling a new order.
    uint16 generation;
}

/// @notice The orders that share a side, a price and an expiry. They are filled pro rata.
/// @dev The scale, `mantissa / 2 ** exponent`, is multiplied by the unfilled fraction at each fill. An order's
/// unfilled size is its size times the growth of the scale, so a fill writes no order. A floating scale cannot
/// underflow, however often a level is nearly emptied.
struct Level {
    uint80 lots;
    uint80 mantissa;
    uint40 exponent;
}

/// @notice One address's orders and credit trades in one market.
struct Account {
    /// @dev Bit `i` is set while `orders[i]` is in use.
    uint32 orderMask;
    /// @dev Collateral that the address has left in the market for its next orders.
    uint80 balance;
    uint80 boughtCredit;
    /// @dev The index of its credit offer plus one, or zero.
    uint32 offerNumber;
    /// @dev Keeps this slot nonzero between orders, which makes the next one 17,100 gas cheaper.
    bool hasPlacedOrder;

    /// @dev Paid less received for credit. Only displayed.
    int256 creditCost;
    Order[MAX_ORDERS] orders;
}

/// @notice An unpacked view of an `Order`. In a binary market `isNo` is false.
/// @param filledShares The fills that have not been collected.
struct OrderView {
    uint32 id;
    uint8 outcome;
    bool isNo;
    bool isSell;
    uint8 price;
    uint32 expiresAt;
    uint256 openShares;
    uint256 filledShares;
}

/// @notice The unexpired shares at one price, in cents.
struct Depth {
    uint8 price;
    uint256 shares;
}

/// @notice What a trade would exchange at once.
/// @param amount The collateral paid or received, with the fee counted.
struct Quote {
    uint256 shares;
    uint256 amount;
    uint256 fee;
}

/// @notice Credit for sale, at `priceBps` of its face value.
struct CreditOffer {
    address seller;
    uint80 amount;
    uint16 priceBps;
}
