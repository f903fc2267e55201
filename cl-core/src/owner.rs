//! Checks that the objects of one call belong together.
//!
//! The loader picks the driver by a call's first handle, and that driver follows the other
//! handles as its own. One from another driver would crash it.

use crate::info::{Key, query};
use crate::{CommandQueue, Context, Device, Error, Mem, Platform, Program, Result};
use cl_sys::*;

/// An object of a context.
pub trait Owned {
    /// The address of its context.
    fn owner(&self) -> Result<usize>;

    /// Fails unless `others` are of the same context.
    #[inline]
    fn check_owns<'a, T: Owned + 'a>(
        &self,
        call: &'static str,
        others: impl IntoIterator<Item = &'a T>,
    ) -> Result<()> {
        let mut others = others.into_iter().peekable();
        if others.peek().is_none() {
            return Ok(());
        }
        let context = self.owner()?;
        others.try_for_each(|other| match other.owner()? == context {
            true => Ok(()),
            false => Err(Error::invalid(call, "the objects are of different contexts")),
        })
    }
}

impl Owned for Context {
    fn owner(&self) -> Result<usize> {
        Ok(self.as_raw().addr())
    }
}

macro_rules! owned {
    ($($ty:ty: $function:ident, $key:ident;)*) => {$(
        impl Owned for $ty {
            #[inline]
            fn owner(&self) -> Result<usize> {
                // SAFETY: the object is valid, and the key answers with one pointer.
                unsafe { query!(Key::<Self, usize>::new($key), $function(self.as_raw())) }
            }
        }
    )*};
}

owned! {
    CommandQueue: clGetCommandQueueInfo, CL_QUEUE_CONTEXT;
    Mem: clGetMemObjectInfo, CL_MEM_CONTEXT;
    Program: clGetProgramInfo, CL_PROGRAM_CONTEXT;
    crate::Event: clGetEventInfo, CL_EVENT_CONTEXT;
}

impl Context {
    /// Fails unless `devices` are of this context's platform, which it gives.
    pub(crate) fn check_platform<'a>(
        &self,
        call: &'static str,
        devices: impl IntoIterator<Item = &'a Device>,
    ) -> Result<Platform> {
        let platform = self.platform()?;
        for device in devices {
            if device.platform()? != platform {
                return Err(Error::invalid(call, "the device is of another platform"));
            }
        }
        Ok(platform)
    }
}
