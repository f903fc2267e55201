//! The work-items of a launch.

use super::{Kernel, Limits};
use crate::{Device, Dims, Error, Feature, Result};

/// The work-items of a launch: a global size and, if wanted, a local size and an offset. Whatever
/// makes a [`Dims`] is one too: a number, an array, a pair or a triple.
///
/// ```
/// let tiles = cl_hl::WorkSize::new([1920, 1080]).local([16, 8]).offset([0, 8]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct WorkSize {
    pub(super) global: Dims,
    pub(super) local: Option<Dims>,
    pub(super) offset: Option<Dims>,
}

impl<D: Into<Dims>> From<D> for WorkSize {
    #[inline]
    fn from(global: D) -> Self {
        Self::new(global)
    }
}

impl WorkSize {
    /// This many work-items, in work-groups of the kernel's required size, or else of any size.
    #[inline]
    pub fn new(global: impl Into<Dims>) -> Self {
        Self { global: global.into(), local: None, offset: None }
    }

    /// The size of a work-group, which divides the global size.
    #[inline]
    pub fn local(self, local: impl Into<Dims>) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    /// The first work-item's `get_global_id`.
    #[inline]
    pub fn offset(self, offset: impl Into<Dims>) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    /// Work-groups of `local`, and the global size rounded up to whole ones. The kernel must
    /// ignore the work-items that this adds.
    pub fn rounded_to(self, local: impl Into<Dims>) -> Self {
        let (local, global) = (local.into(), self.global.padded(1));
        // What cannot be rounded is left for the launch to refuse.
        let round = |axis: usize| {
            global[axis].checked_next_multiple_of(local.padded(1)[axis]).unwrap_or(global[axis])
        };
        Self { global: Dims::first(self.global.len(), [0, 1, 2].map(round)), ..self.local(local) }
    }

    /// The number of work-items along each axis.
    pub fn global_size(&self) -> &[usize] {
        &self.global
    }

    /// The size of a work-group, if one is set.
    pub fn local_size(&self) -> Option<&[usize]> {
        self.local.as_deref()
    }

    /// Checks it, and fills in a local size that must not be left to the driver. The error is a reason.
    #[inline]
    pub(super) fn checked(mut self, device: &Device, limits: &Limits) -> Result<Self, String> {
        let (global, dimensions) = (self.global, self.global.len());
        if [self.local, self.offset].iter().flatten().any(|other| other.len() != dimensions) {
            return Err(format!(
                "the global size, local size and offset differ in dimensions: {self:?}"
            ));
        }
        let items = self.count_items(device)?;
        if let Some(required) = limits.required_size {
            let local = *self.local.get_or_insert(Dims::first(dimensions, required));
            if local.padded(1) != required {
                return Err(format!("it requires work-groups of {required:?}, not {local:?}"));
            }
        }
        match self.local {
            Some(local) => check_local(global, local, device, limits)?,
            None => self.local = capped_local(global, items, device, limits),
        }
        Ok(self)
    }

    /// The number of its work-items, if `device` can give each its id.
    #[inline]
    fn count_items(&self, device: &Device) -> Result<usize, String> {
        let (bits, quirks) = (device.address_bits(), &device.quirks().launch);
        let unused_bits = usize::BITS.saturating_sub(bits).min(usize::BITS - 1);
        // A negative size or offset is above `isize::MAX`.
        let most = (usize::MAX >> unused_bits).min(isize::MAX as usize);
        let sizes = self.global.padded(1);
        let offsets = self.offset.map_or([0; 3], |offset| offset.padded(0));
        let last_end =
            (0..3).map(|axis| sizes[axis].saturating_add(offsets[axis])).fold(0, usize::max);
        let items = sizes.into_iter().try_fold(1, usize::checked_mul);
        match items.filter(|_| last_end <= most) {
            None => {
                Err(format!("{self:?} is negative, or overflows the device's {bits}-bit size_t"))
            }
            Some(1..) if sizes.iter().any(|&size| size > quirks.max_global_size) => Err(format!(
                "this driver runs at most {} work-items along an axis, not {:?}; launch it in parts with `WorkSize::offset`",
                quirks.max_global_size, self.global
            )),
            Some(1..) if offsets.iter().any(|&offset| offset >= quirks.offset_limit) => {
                Err(format!(
                    "this driver gives wrong ids for offsets from {} up; pass the first index as an argument",
                    quirks.offset_limit
                ))
            }
            Some(1..) if last_end > quirks.id_limit => Err(format!(
                "this driver skips work-items with ids from {} up, and these reach {}; use more dimensions, or pass the first index as an argument",
                quirks.id_limit,
                last_end - 1
            )),
            Some(items) => Ok(items),
        }
    }

    /// Why the driver refused a size that `checked` left to it.
    #[cold]
    pub(super) fn explain(&self, limits: &Limits) -> Option<String> {
        let local = self.local?;
        uneven(self.global, local).or_else(|| too_many(local, limits.max_work_group_size))
    }
}

/// A local size for `items` work-items, where the driver might choose one that is too large.
#[inline]
fn capped_local(global: Dims, items: usize, device: &Device, limits: &Limits) -> Option<Dims> {
    let cap = device.quirks().launch.max_open_work_group.filter(|&cap| items > cap)?;
    // Every compute unit gets a work-group.
    let share = items / device.compute_units().max(1) as usize;
    Some(largest_dividing(
        global,
        cap.min(share).min(limits.max_work_group_size),
        device.max_work_item_sizes(),
    ))
}

/// A work-group of at most `most` work-items that divides `global`, as long as it can be along x first.
fn largest_dividing(global: Dims, mut most: usize, axes: [usize; 3]) -> Dims {
    let mut local = [1; 3];
    for (axis, &size) in global.iter().enumerate() {
        let mut candidates = (1..=most.min(size).min(axes[axis])).rev();
        local[axis] = candidates.find(|&candidate| size.is_multiple_of(candidate)).unwrap_or(1);
        most /= local[axis];
    }
    Dims::first(global.len(), local)
}

fn uneven(global: Dims, local: Dims) -> Option<String> {
    let divides = global.iter().zip(&*local).all(|(global, local)| global.is_multiple_of(*local));
    (!divides).then(|| format!("the local size {local:?} does not divide the global size {global:?}; round it up with `WorkSize::rounded_to`"))
}

fn too_many(local: Dims, most: usize) -> Option<String> {
    (local.iter().product::<usize>() > most)
        .then(|| format!("a work-group of {local:?} is above the limit of {most} work-items"))
}

fn check_local(global: Dims, local: Dims, device: &Device, limits: &Limits) -> Result<(), String> {
    let axes = device.max_work_item_sizes();
    if local.iter().zip(axes).any(|(size, most)| !(1..=most).contains(size)) {
        return Err(format!("the local size {local:?} must run from 1 to {axes:?}"));
    }
    let most = if device.quirks().launch.understates_work_groups {
        device.max_work_group_size()
    } else {
        limits.max_work_group_size
    };
    // Where work-groups may be uneven, that depends on the build options, so the driver decides.
    let uneven =
        || uneven(global, local).filter(|_| !device.supports(Feature::NonUniformWorkGroups));
    too_many(local, most).or_else(uneven).map_or(Ok(()), Err)
}

impl<S> Kernel<S> {
    /// `global` with a good local size for `device`, and rounded up to it. The kernel must ignore
    /// the work-items that this adds.
    ///
    /// # Errors
    /// [`Error::NotBuilt`] if it is not built for `device`. [`Error::WorkSize`] if `global` is
    /// negative or too large, or has too few dimensions for the kernel's required size.
    pub fn round_up(&self, device: &Device, global: impl Into<Dims>) -> Result<WorkSize> {
        /// Large enough to hide latency on a GPU, and small enough to leave it registers.
        const GOOD: usize = 256;
        let (limits, global) = (self.limits(device)?, global.into());
        let local = limits.required_size.unwrap_or_else(|| {
            let (sizes, axes, most) = (
                global.padded(1),
                device.max_work_item_sizes(),
                limits.max_work_group_size.min(GOOD),
            );
            let mut local = [1; 3];
            // Neighbours along x share memory accesses, so that axis gets a whole multiple first.
            while local.iter().product::<usize>() * 2 <= most {
                let may_grow =
                    |&axis: &usize| local[axis] < sizes[axis] && local[axis] * 2 <= axes[axis];
                let weight = |&axis: &usize| {
                    if axis == 0 && local[0] < limits.preferred_multiple { 0 } else { local[axis] }
                };
                let Some(axis) = (0..3).filter(may_grow).min_by_key(weight) else { break };
                local[axis] *= 2;
            }
            local
        });
        let size = WorkSize::new(global).rounded_to(Dims::first(global.len(), local));
        size.checked(device, &limits)
            .map_err(|reason| Error::WorkSize { kernel: self.name().into(), reason })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_work_group_is_the_largest_that_divides_the_range() {
        let chosen = |global: Dims| largest_dividing(global, 256, [4096, 4096, 4]).to_vec();
        assert_eq!(chosen(32_768.into()), [256]);
        assert_eq!(chosen(1_000_000.into()), [250]);
        assert_eq!(chosen(65_537.into()), [1]);
        assert_eq!(chosen([1920, 1080].into()), [240, 1]);
        assert_eq!(chosen([3, 1000].into()), [3, 50]);
        assert_eq!(chosen([2, 2, 64].into()), [2, 2, 4]);
    }
}
