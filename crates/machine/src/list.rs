//! A persistent list that grows at its end, so that forked states share their past.

use triomphe::Arc;

pub struct List<T> {
    last: Option<Arc<Link<T>>>,
}

struct Link<T> {
    item: T,
    earlier: List<T>,
}

impl<T> List<T> {
    pub fn push(&mut self, item: T) {
        let earlier = std::mem::take(self);
        self.last = Some(Arc::new(Link { item, earlier }));
    }

    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &T> {
        std::iter::successors(self.last.as_deref(), |link| link.earlier.last.as_deref()).map(|link| &link.item)
    }

    pub fn oldest_first(&self) -> impl Iterator<Item = &T> {
        self.newest_first().collect::<Vec<_>>().into_iter().rev()
    }

    /// Removes the newest item, and copies it if another list shares it.
    pub fn pop(&mut self) -> Option<T>
    where
        T: Clone,
    {
        let (item, earlier) = match Arc::try_unwrap(self.last.take()?) {
            Ok(Link { item, earlier }) => (item, earlier),
            Err(shared) => (shared.item.clone(), shared.earlier.clone()),
        };
        *self = earlier;
        Some(item)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { last: None }
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        Self { last: self.last.clone() }
    }
}

impl<T> Drop for List<T> {
    /// A loop, since a list can be far longer than the stack is deep.
    fn drop(&mut self) {
        while let Some(Ok(mut link)) = self.last.take().map(Arc::try_unwrap) {
            self.last = link.earlier.last.take();
        }
    }
}
