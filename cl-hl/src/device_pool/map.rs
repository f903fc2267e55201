//! One job for each item of an iterator, with a bounded number under way.

use super::{Job, Scope, Worker};
use crate::Result;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, mpsc};

/// Jobs under way for each worker. While a slow device has the oldest job, the others need this
/// many to go on with.
const WINDOW: usize = 64;

/// Submits the next item, unless there is none. The sender is told of the job's end.
type Feed<'a, T> = Box<dyn FnMut(usize, Option<mpsc::Sender<usize>>) -> Option<Job<T>> + 'a>;

/// The results of [`Scope::map`], in the items' order. Dropping it cancels the jobs that wait.
#[must_use = "no job is submitted until a result is asked for"]
pub struct Map<'a, T> {
    feed: Feed<'a, T>,
    under_way: BTreeMap<usize, Job<T>>,
    submitted: usize,
    window: usize,
}

/// Like [`Map`], in the order of completion, with each item's index.
#[must_use = "no job is submitted until a result is asked for"]
pub struct MapUnordered<'a, T> {
    map: Map<'a, T>,
    ended: (mpsc::Sender<usize>, mpsc::Receiver<usize>),
    may_wait: Result<()>,
}

impl<'env, S> Scope<'env, S> {
    /// Runs `job` for each of `items`, and yields the results in the items' order. Items are
    /// taken as results are, so at most 64 for each worker are held at once.
    pub fn map<'a, I, T>(
        &'a self,
        items: I,
        job: impl Fn(&mut Worker<'_, 'env, S>, I::Item) -> Result<T> + Send + Sync + 'env,
    ) -> Map<'a, T>
    where
        I: IntoIterator<Item: Send + 'env, IntoIter: 'a>,
        T: Send + 'env,
    {
        let (mut items, job) = (items.into_iter().fuse(), Arc::new(job));
        let feed = move |index, ended: Option<mpsc::Sender<usize>>| {
            let (item, job) = (items.next()?, job.clone());
            Some(self.post(
                None,
                move |worker| job(worker, item),
                move || _ = ended.map(|ended| ended.send(index)),
            ))
        };
        Map {
            feed: Box::new(feed),
            under_way: BTreeMap::new(),
            submitted: 0,
            window: WINDOW * self.jobs.workers(),
        }
    }

    /// Like [`map`](Self::map), but yields each result as soon as it is there, with its item's index.
    pub fn map_unordered<'a, I, T>(
        &'a self,
        items: I,
        job: impl Fn(&mut Worker<'_, 'env, S>, I::Item) -> Result<T> + Send + Sync + 'env,
    ) -> MapUnordered<'a, T>
    where
        I: IntoIterator<Item: Send + 'env, IntoIter: 'a>,
        T: Send + 'env,
    {
        MapUnordered {
            map: self.map(items, job),
            ended: mpsc::channel(),
            may_wait: self.jobs.check_not_worker(),
        }
    }

    /// Runs `job` for `items` until one gives `Some`, and cancels those that wait.
    ///
    /// # Errors
    /// If no job gives `Some`, the first error, as [`Job::wait`] has them.
    /// [`Error::Deadlock`](crate::Error::Deadlock) within a job of the same pool.
    pub fn first<I, T>(
        &self,
        items: I,
        job: impl Fn(&mut Worker<'_, 'env, S>, I::Item) -> Result<Option<T>> + Send + Sync + 'env,
    ) -> Result<Option<T>>
    where
        I: IntoIterator<Item: Send + 'env>,
        T: Send + 'env,
    {
        self.jobs.check_not_worker()?;
        let mut nothing = Ok(None);
        for (_, outcome) in self.map_unordered(items, job).window(2 * self.jobs.workers()) {
            match outcome {
                Ok(Some(found)) => return Ok(Some(found)),
                // The items may never end, and no later job can do better.
                Err(error) if self.jobs.live_workers().is_empty() => return Err(error),
                outcome => nothing = nothing.and(outcome),
            }
        }
        nothing
    }
}

impl<T> Map<'_, T> {
    /// The most items and results that are held at once; at least 1.
    pub fn window(mut self, jobs: usize) -> Self {
        self.window = jobs.max(1);
        self
    }

    fn top_up(&mut self, ended: Option<&mpsc::Sender<usize>>) {
        while self.under_way.len() < self.window
            && let Some(job) = (self.feed)(self.submitted, ended.cloned())
        {
            self.under_way.insert(self.submitted, job);
            self.submitted += 1;
        }
    }
}

impl<T> Iterator for Map<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.top_up(None);
        self.under_way.pop_first().map(|(_, job)| job.wait())
    }
}

impl<T> Drop for Map<'_, T> {
    fn drop(&mut self) {
        self.under_way.values().for_each(|job| _ = job.cancel());
    }
}

impl<T> MapUnordered<'_, T> {
    /// The most items and results that are held at once; at least 1.
    pub fn window(self, jobs: usize) -> Self {
        Self { map: self.map.window(jobs), ..self }
    }
}

impl<T> Iterator for MapUnordered<'_, T> {
    type Item = (usize, Result<T>);

    fn next(&mut self) -> Option<Self::Item> {
        self.map.top_up(Some(&self.ended.0));
        let oldest = *self.map.under_way.keys().next()?;
        let index = if self.may_wait.is_ok() { self.ended.1.recv().ok()? } else { oldest };
        self.map.under_way.remove(&index).map(|job| (index, job.wait()))
    }
}

impl<T> fmt::Debug for Map<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("submitted", &self.submitted)
            .field("window", &self.window)
            .finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for MapUnordered<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MapUnordered").field(&self.map).finish()
    }
}
