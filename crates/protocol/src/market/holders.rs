//! A market's largest holders. Storage has no list of accounts, so logs name them and storage gives their shares.

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;

use super::{Asset, Holding};
use crate::abi::Market::{Bought, BoughtNo, LiquidityAdded, MarketCreated, OrderFilled, OrderPlaced, Split};

/// The events after which an account may hold shares, each with the index of the data word that bounds their number.
/// In each, the second topic is the market's id and the third is the account.
const ACQUISITION_EVENTS: [(B256, usize); 7] = [
    (MarketCreated::SIGNATURE_HASH, 0),
    (Bought::SIGNATURE_HASH, 2),
    (BoughtNo::SIGNATURE_HASH, 2),
    (Split::SIGNATURE_HASH, 0),
    (LiquidityAdded::SIGNATURE_HASH, 0),
    (OrderPlaced::SIGNATURE_HASH, 5),
    (OrderFilled::SIGNATURE_HASH, 5),
];

/// The accounts that one market's logs name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HolderCandidates {
    /// Each account and the shares that it has acquired or ordered, sorted by address.
    accounts: Vec<(Address, u128)>,
    /// Whether the logs reach back to the market's creation. A node that has pruned them reports no error.
    pub has_creation_log: bool,
}

/// The largest holders of one asset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssetHolders {
    /// What they hold.
    pub asset: Asset,
    /// Each account and its shares, those in orders included, largest first.
    pub holders: Vec<(Address, u128)>,
}

impl HolderCandidates {
    /// The first topics of the logs that [`Self::add_log`] reads.
    pub fn list_topics() -> Vec<B256> {
        ACQUISITION_EVENTS.map(|(signature, _)| signature).into()
    }

    /// Records a log of `Market`. Other events are ignored.
    pub fn add_log(&mut self, topics: &[B256], data: &[u8]) {
        let [signature, _, account, ..] = topics else { return };
        let Some((_, word_index)) = ACQUISITION_EVENTS.iter().find(|(known, _)| known == signature) else { return };
        self.has_creation_log |= *signature == MarketCreated::SIGNATURE_HASH;
        let word = data.as_chunks::<32>().0.get(*word_index);
        let shares: u128 = word.map_or(0, |word| U256::from_be_bytes(*word).saturating_to());
        let account = Address::from_word(*account);
        let index = self.accounts.partition_point(|(other, _)| *other < account);
        match self.accounts.get_mut(index) {
            Some((other, total)) if *other == account => *total = total.saturating_add(shares),
            _ => self.accounts.insert(index, (account, shares)),
        }
    }

    /// The number of distinct accounts.
    pub fn get_account_count(&self) -> usize {
        self.accounts.len()
    }

    /// The `max_count` accounts that have acquired the most shares.
    pub fn list_largest(&self, max_count: usize) -> Vec<Address> {
        let mut ranking = Vec::new();
        self.accounts.iter().for_each(|&entry| insert_ranked(&mut ranking, entry, max_count));
        ranking.into_iter().map(|(account, _)| account).collect()
    }
}

/// The `max_count` largest holders of each asset in `holdings`, with assets in order of first appearance.
pub fn rank_holders(holdings: &[Holding], max_count: usize) -> Vec<AssetHolders> {
    let mut rankings = Vec::<AssetHolders>::new();
    for holding in holdings {
        for (asset, shares) in holding.group_shares().assets {
            let entry = (holding.account, shares);
            match rankings.iter_mut().find(|ranking| ranking.asset == asset) {
                Some(ranking) => insert_ranked(&mut ranking.holders, entry, max_count),
                None => rankings.push(AssetHolders { asset, holders: vec![entry] }),
            }
        }
    }
    rankings
}

/// An insertion links no sorting code into the site.
fn insert_ranked(ranking: &mut Vec<(Address, u128)>, entry: (Address, u128), max_count: usize) {
    ranking.insert(ranking.partition_point(|(_, shares)| *shares >= entry.1), entry);
    ranking.truncate(max_count);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::Market::Sold;

    fn add_event(candidates: &mut HolderCandidates, event: &impl SolEvent) {
        let log = event.encode_log_data();
        candidates.add_log(log.topics(), &log.data);
    }

    #[test]
    fn candidates_are_ranked_by_the_shares_that_each_event_gives() {
        let (id, account, units) = (U256::from(7), Address::repeat_byte, U256::from::<u64>);
        let mut candidates = HolderCandidates::default();
        for trader in [1, 6, 1].map(account) {
            let event = Bought { marketId: id, trader, outcome: 1, amount: units(900), shares: units(25) };
            add_event(&mut candidates, &event);
        }
        add_event(&mut candidates, &Split { marketId: id, account: account(2), amount: units(40) });
        let order = OrderPlaced {
            marketId: id,
            maker: account(3),
            orderId: 900,
            outcome: 1,
            isNo: false,
            isSell: false,
            price: 99,
            shares: units(30),
            expiresAt: 900,
        };
        add_event(&mut candidates, &order);
        let sale = Sold { marketId: id, trader: account(4), outcome: 1, amount: units(1), shares: units(900) };
        add_event(&mut candidates, &sale);
        assert_eq!(candidates.list_largest(3), [1, 2, 3].map(account));
        assert_eq!((candidates.get_account_count(), candidates.has_creation_log), (4, false));

        add_event(&mut candidates, &MarketCreated { marketId: id, creator: account(5), frameworkId: B256::ZERO });
        assert_eq!((candidates.get_account_count(), candidates.has_creation_log), (5, true));
    }

    #[test]
    fn holders_are_ranked_by_asset_with_the_shares_in_their_orders() {
        let create_holding = |byte, shares: [u128; 3], order_shares: [u128; 3]| Holding {
            account: Address::repeat_byte(byte),
            shares: shares.into(),
            order_shares: order_shares.into(),
            ..Holding::default()
        };
        let holdings = [
            create_holding(1, [10, 0, 0], [0; 3]),
            create_holding(2, [5, 0, 0], [20, 0, 0]),
            create_holding(3, [0, 8, 8], [0; 3]),
            create_holding(4, [9, 0, 0], [0; 3]),
            create_holding(5, [0; 3], [0; 3]),
        ];
        let account = Address::repeat_byte;
        let expected = [
            AssetHolders { asset: Asset::yes(0), holders: vec![(account(2), 25), (account(1), 10)] },
            AssetHolders { asset: Asset::no(0), holders: vec![(account(3), 8)] },
        ];
        assert_eq!(rank_holders(&holdings, 2), expected);
    }
}
