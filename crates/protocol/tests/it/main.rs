mod framework;
mod ipfs;
mod market_spec;
mod paste;
mod preview;
mod release_1;
mod schema;
mod sources;
