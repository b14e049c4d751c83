// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ICreditOffers} from "../interfaces/ICreditOffers.sol";
import {IMarket} from "../interfaces/IMarket.sol";
import {IOrders} from "../interfaces/IOrders.sol";
import {CreditOffer, Depth, LimitOrder, OrderView, Quote} from "../types/Order.sol";
import {Holding} from "../types/Pool.sol";

/// @notice The functions of `Market` that run in a module, because one contract cannot hold all the code.
/// @dev Both addresses are immutable. The modules have no owner, and cannot delegate or destroy themselves.
abstract contract MarketDispatch is IMarket, IOrders, ICreditOffers {
    /// @notice The `MarketOrders` module.
    address public immutable MARKET_ORDERS;
    /// @notice The `MarketAccounts` module.
    address public immutable MARKET_ACCOUNTS;

    constructor(address orders, address accounts) {
        MARKET_ORDERS = orders;
        MARKET_ACCOUNTS = accounts;
    }

    /// @inheritdoc IOrders
    function placeOrder(uint256 marketId, LimitOrder calldata order, uint256 deadline)
        external
        payable
        returns (uint32 orderId)
    {
        _delegate(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function cancelOrders(uint256 marketId, uint32[] calldata orderIds, bool keepFunds) external {
        _delegate(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function collectFills(uint256 marketId, bool keepFunds) external {
        _delegate(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function quoteBuy(uint256 marketId, uint8 outcome, bool isNo, uint256 amount) external view returns (Quote memory) {
        _delegateView(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function quoteSell(uint256 marketId, uint8 outcome, bool isNo, uint256 shares)
        external
        view
        returns (Quote memory)
    {
        _delegateView(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function quoteOrder(uint256 marketId, LimitOrder calldata order)
        external
        view
        returns (Quote memory fill, uint256 restingShares)
    {
        _delegateView(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function getBook(uint256 marketId, uint8 outcome) external view returns (Depth[] memory bids, Depth[] memory asks) {
        _delegateView(MARKET_ORDERS);
    }

    /// @inheritdoc IOrders
    function getOrders(uint256 marketId, address account)
        external
        view
        returns (OrderView[] memory orders, uint256 balance)
    {
        _delegateView(MARKET_ORDERS);
    }

    /// @inheritdoc IMarket
    function addLiquidity(
        uint256 marketId,
        uint256 amount,
        uint256 minLiquidity,
        uint256[] calldata minShares,
        uint256 deadline
    ) external payable returns (uint256 liquidity) {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function removeLiquidity(uint256 marketId, uint256 liquidity, uint256[] calldata minShares, uint256 deadline)
        external
        returns (uint256 proceeds)
    {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function split(uint256 marketId, uint256 amount) external payable {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function merge(uint256 marketId, uint256 amount) external {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function rewardProviders(uint256 marketId, uint256 amount) external payable {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function finalize(uint256 marketId) external {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function claim(address account, uint256[] calldata marketIds) external returns (uint256 total) {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function claimTo(address recipient, uint256[] calldata marketIds) external returns (uint256 total) {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function claimable(uint256 marketId, address account) external view returns (uint256 amount) {
        _delegateView(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IMarket
    function holding(uint256 marketId, address account) external view returns (Holding memory held) {
        _delegateView(MARKET_ACCOUNTS);
    }

    /// @inheritdoc ICreditOffers
    function offerCredit(uint256 marketId, uint256 amount, uint16 priceBps) external {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc ICreditOffers
    function cancelCreditOffer(uint256 marketId) external {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc ICreditOffers
    function buyCredit(uint256 marketId, address seller, uint256 amount, uint16 maxPriceBps, uint256 deadline)
        external
        payable
        returns (uint256 cost)
    {
        _delegate(MARKET_ACCOUNTS);
    }

    /// @inheritdoc ICreditOffers
    function getCreditOffers(uint256 marketId, uint256 offset, uint256 maxCount)
        external
        view
        returns (CreditOffer[] memory offers, uint256 total)
    {
        _delegateView(MARKET_ACCOUNTS);
    }

    /// @inheritdoc IOrders
    function sequencingRights() external pure returns (bytes4[][] memory levels) {
        levels = new bytes4[][](2);
        bytes4[] memory cancellations = levels[0] = new bytes4[](2);
        (cancellations[0], cancellations[1]) = (IOrders.cancelOrders.selector, ICreditOffers.cancelCreditOffer.selector);
        bytes4[] memory trades = levels[1] = new bytes4[](7);
        (trades[0], trades[1]) = (IMarket.buy.selector, IMarket.sell.selector);
        (trades[2], trades[3]) = (IMarket.buyNo.selector, IMarket.sellNo.selector);
        (trades[4], trades[5]) = (IOrders.placeOrder.selector, ICreditOffers.buyCredit.selector);
        // It can wrap any of them.
        trades[6] = IMarket.withPermit.selector;
    }

    /// @dev Ends the whole call with the module's return or revert data.
    function _delegate(address module) private {
        assembly ("memory-safe") {
            let data := mload(0x40)
            calldatacopy(data, 0, calldatasize())
            let success := delegatecall(gas(), module, data, calldatasize(), 0, 0)
            returndatacopy(data, 0, returndatasize())
            if iszero(success) { revert(data, returndatasize()) }
            return(data, returndatasize())
        }
    }

    /// @dev Solidity refuses a delegatecall in a view, although the module's function is one too.
    function _delegateView(address module) private view {
        function(address) internal delegate = _delegate;
        function(address) internal view delegateView;
        assembly ("memory-safe") {
            delegateView := delegate
        }
        delegateView(module);
    }
}
