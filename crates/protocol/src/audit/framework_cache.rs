use crate::framework::Framework;

/// Parsed frameworks shared by a batch of audits.
#[derive(Default)]
pub struct FrameworkCache(Vec<Framework>);

impl FrameworkCache {
    /// Looks up by the bytes of `tarball`, never by the id that a bundle claims for them.
    pub(super) fn get_or_parse(&mut self, tarball: &[u8]) -> Option<&Framework> {
        match self.0.iter().position(|framework| framework.tarball() == tarball) {
            Some(index) => self.0.get(index),
            None => Some(self.0.push_mut(Framework::from_canonical(tarball).ok()?)),
        }
    }
}
