//! Contexts. Each owns one order, pool and staging area, and has none of their logic.

mod builder;

pub(crate) use crate::order::ContextId;
pub use builder::ContextBuilder;

use crate::kept::Kept;
use crate::notify::{Callbacks, Reactor};
use crate::order::Order;
use crate::pool::Pool;
use crate::staging::Staging;
use crate::{Device, Error, PoolStats, Result};
use builder::Settings;
use cl_core::ErrorCallback;
use parking_lot::Mutex;
use std::fmt;
use std::sync::{Arc, Weak};

/// The process's contexts, so that one that is adopted twice has one order.
static LIVE: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());

/// A built program takes a driver one to three MiB.
const RECENT_PROGRAMS: usize = 64;

/// Devices of one platform that share buffers, programs and events.
///
/// [`Queue::new`](crate::Queue::new) makes one for you. Make your own for several devices, or to
/// change a setting. Clones are handles to the same context.
///
/// ```
/// use cl_hl::{Context, Device};
///
/// let devices = Device::best()?.platform().devices()?;
/// let context = Context::new(&devices)?;
/// let queues = devices.iter().map(|device| context.queue(device)).collect::<Result<Vec<_>, _>>()?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone)]
pub struct Context(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub id: ContextId,
    pub devices: Vec<Device>,
    pub reactor: Reactor,
    pub staging: Staging,
    pub pool: Arc<Pool>,
    pub order: Arc<Order>,
    pub programs: Kept,
    pub recent_programs: Kept,
    /// Held while a kernel is built that the user has not asked for.
    pub background_build: Mutex<()>,
    pub core: cl_core::Context,
    _on_error: Option<ErrorCallback>,
    pub callbacks: Callbacks,
}

impl Context {
    /// A context of `devices`, with the default settings.
    ///
    /// # Errors
    /// As [`ContextBuilder::build`].
    pub fn new(devices: &[Device]) -> Result<Self> {
        Self::builder(devices).build()
    }

    /// Settings for a context of `devices`.
    pub fn builder(devices: &[Device]) -> ContextBuilder {
        ContextBuilder::new(devices.to_vec())
    }

    /// The context that `core` is. If cl-hl knows it already, this is a handle to the same one.
    ///
    /// # Errors
    /// As [`ContextBuilder::build`], for a device that cannot be used or a bad variable.
    pub fn from_core(core: cl_core::Context) -> Result<Self> {
        static ADOPTING: Mutex<()> = Mutex::new(());
        let _one_at_a_time = ADOPTING.lock();
        let live: Vec<_> = LIVE.lock().iter().filter_map(Weak::upgrade).map(Self).collect();
        if let Some(known) = live.into_iter().find(|known| *known.as_core() == core) {
            return Ok(known);
        }
        let devices =
            core.info(cl_core::info::CL_CONTEXT_DEVICES)?.into_iter().map(Device::from_core);
        let builder = ContextBuilder::new(devices.collect::<Result<_>>()?);
        let settings = builder.settings()?;
        Ok(Self::register(core, builder.devices, settings, Callbacks::default(), None))
    }

    fn register(
        core: cl_core::Context,
        devices: Vec<Device>,
        settings: Settings,
        callbacks: Callbacks,
        on_error: Option<ErrorCallback>,
    ) -> Self {
        let order = Order::new(settings.waiting);
        let context = Self(Arc::new(Shared {
            id: order.id,
            reactor: Reactor::default(),
            staging: Staging::new(
                core.clone(),
                order.releases.clone(),
                settings.staging,
                settings.copy_threads,
            ),
            pool: Pool::new(order.clone(), &devices, settings.pool_cap),
            order,
            devices,
            programs: Kept::new(usize::MAX),
            recent_programs: Kept::new(RECENT_PROGRAMS),
            background_build: Mutex::new(()),
            core,
            _on_error: on_error,
            callbacks,
        }));
        let mut live = LIVE.lock();
        live.retain(|context| context.strong_count() > 0);
        live.push(Arc::downgrade(&context.0));
        context
    }

    /// The handle in cl-core, which gives the raw one.
    pub fn as_core(&self) -> &cl_core::Context {
        &self.0.core
    }

    /// Its devices.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// What its pool of buffers holds, and has done.
    pub fn pool_stats(&self) -> PoolStats {
        self.0.pool.stats()
    }

    /// Gives the pool's idle memory back to the driver.
    pub fn trim(&self) {
        self.0.pool.trim();
    }

    #[inline]
    pub(crate) fn order(&self) -> &Order {
        &self.0.order
    }

    #[inline]
    pub(crate) fn check_owns(&self, id: ContextId, what: &'static str) -> Result<()> {
        self.0.id.check_owns(id, what)
    }

    pub(crate) fn device_index(&self, device: &Device) -> Result<usize> {
        let index = self.devices().iter().position(|own| own == device);
        index.ok_or_else(|| {
            Error::invalid(format_args!(
                "{device} is not among the context's devices {:?}",
                self.devices()
            ))
        })
    }
}

impl Drop for Context {
    #[inline]
    fn drop(&mut self) {
        if self.order().birth.is_inherited() {
            // A forked child would wait for threads that it does not have, so the context stays.
            std::mem::forget(self.0.clone());
        }
    }
}

impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.devices()).finish()
    }
}
