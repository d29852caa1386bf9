//! The large parts of assets, each kept once however many kinds have it.
//!
//! Parts are matched by their contents, so kinds share them whichever thread, file or crowd they
//! came from. The table holds no part alive: a part is freed with the last asset that has it.

use std::any::Any;
use std::collections::BTreeMap;
use std::hash::Hasher;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use bytemuck::NoUninit;
use rustc_hash::FxHasher;

/// A value is compared with at most this many others of its digest, so that no file makes the
/// search quadratic. Past those it is not shared.
const MOST_COMPARISONS: usize = 16;

/// A value that assets can share.
pub(crate) trait Content: PartialEq + Send + Sync + 'static {
    /// Adds its large arrays to `digest`. Values with the same digest are then compared in full.
    fn digest(&self, digest: &mut Digest);
}

#[derive(Default)]
pub(crate) struct Digest(FxHasher);

impl Digest {
    pub fn add<T: NoUninit>(&mut self, items: &[T]) {
        self.0.write(bytemuck::cast_slice(items));
    }

    /// Adds `bytes`, or a sixteenth of them if they are many, for a value that is compared bit for
    /// bit anyway.
    pub fn sample(&mut self, bytes: &[u8]) {
        let stride = if bytes.len() > 1 << 16 { 16 } else { 1 };
        bytes.chunks(256).step_by(stride).for_each(|chunk| self.add(chunk));
    }
}

impl Content for Vec<u8> {
    fn digest(&self, digest: &mut Digest) {
        digest.sample(self);
    }
}

impl Content for Vec<u32> {
    fn digest(&self, digest: &mut Digest) {
        digest.add(self);
    }
}

/// An immutable value, which is the same allocation as every equal one in this process.
#[derive(Debug)]
pub(crate) struct Shared<T>(Arc<Entry<T>>);

#[derive(Debug)]
struct Entry<T> {
    digest: u64,
    id: u64,
    value: T,
}

/// Every living entry, by digest and id.
type Table = BTreeMap<(u64, u64), Weak<dyn Any + Send + Sync>>;

fn table() -> MutexGuard<'static, Table> {
    static TABLE: Mutex<Table> = Mutex::new(Table::new());
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Content> Shared<T> {
    pub fn new(value: T) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);

        let mut digest = Digest::default();
        value.digest(&mut digest);
        let (digest, mut first_unseen) = (digest.0.finish(), 0);
        let mut comparisons = 0;
        loop {
            let mut table = table();
            let mut unseen = table
                .range((digest, first_unseen)..=(digest, u64::MAX))
                .take_while(|_| comparisons < MOST_COMPARISONS);
            let Some((id, known)) = unseen.find_map(|(key, own)| Some((key.1, own.upgrade()?)))
            else {
                let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
                let entry = Arc::new(Entry { digest, id, value });
                table.insert((digest, id), Arc::<Entry<T>>::downgrade(&entry));
                return Self(entry);
            };
            // Comparing takes long, and dropping an entry takes the lock.
            drop(table);
            comparisons += 1;
            match known.downcast::<Entry<T>>() {
                Ok(known) if known.value == value => return Self(known),
                _ => first_unseen = id + 1,
            }
        }
    }
}

impl<T> Shared<T> {
    /// Equal values that are alive together have the same id. No other value ever has it.
    pub fn id(&self) -> u64 {
        self.0.id
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> Drop for Entry<T> {
    fn drop(&mut self) {
        table().remove(&(self.digest, self.id));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(PartialEq)]
    struct Colliding(u32);

    impl Content for Colliding {
        fn digest(&self, _: &mut Digest) {}
    }

    #[test]
    fn values_with_one_digest_are_shared_only_if_they_are_equal() {
        let [one, two, again] = [1, 2, 2].map(|number| Shared::new(Colliding(number)));
        assert_ne!(one.id(), two.id());
        assert_eq!(two.id(), again.id());
        let (freed, key) = (two.id(), (two.0.digest, two.id()));
        drop((two, again));
        assert!(!table().contains_key(&key));
        assert_ne!(Shared::new(Colliding(2)).id(), freed);
    }

    #[test]
    fn values_with_one_digest_take_no_more_comparisons_the_more_there_are() {
        static COMPARISONS: AtomicU64 = AtomicU64::new(0);
        struct Counted;
        impl PartialEq for Counted {
            fn eq(&self, _: &Self) -> bool {
                COMPARISONS.fetch_add(1, Ordering::Relaxed);
                false
            }
        }
        impl Content for Counted {
            fn digest(&self, digest: &mut Digest) {
                digest.add(b"counted");
            }
        }
        let all: Vec<_> = (0..1_000).map(|_| Shared::new(Counted)).collect();
        assert!(COMPARISONS.load(Ordering::Relaxed) <= (all.len() * MOST_COMPARISONS) as u64);
    }
}
