//! A context's settings.

use crate::notify::Callbacks;
use crate::{Context, Device, Error, Result, Waiting, env};
use cl_core::ErrorCallback;
use cl_core::sys::cl_context_properties;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub waiting: Waiting,
    pub staging: bool,
    pub copy_threads: usize,
    /// `None` for a share in the device's budget.
    pub pool_cap: Option<usize>,
}

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// Settings for a new [`Context`]. Each one that is left alone comes from its environment
/// variable, or else suits the devices.
///
/// ```
/// use cl_hl::{Context, Device, Waiting};
///
/// let context = Context::builder(&[Device::best()?]).waiting(Waiting::Spin).pool_cap(0).build()?;
/// # Ok::<(), cl_hl::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ContextBuilder {
    pub(crate) devices: Vec<Device>,
    pub(crate) needs: Option<crate::Feature>,
    properties: Vec<(cl_context_properties, cl_context_properties)>,
    on_error: Option<Listener>,
    waiting: Option<Waiting>,
    staging: Option<bool>,
    copy_threads: Option<usize>,
    pool_cap: Option<usize>,
}

impl ContextBuilder {
    pub(super) fn new(devices: Vec<Device>) -> Self {
        Self { devices, ..Self::default() }
    }

    /// How threads wait (`CL_HL_WAIT`).
    pub fn waiting(self, waiting: Waiting) -> Self {
        Self { waiting: Some(waiting), ..self }
    }

    /// Whether transfers go through pinned memory (`CL_HL_STAGING`). On for a discrete GPU.
    pub fn staging(self, on: bool) -> Self {
        Self { staging: Some(on), ..self }
    }

    /// The most threads that copy for one staged transfer, the caller's included, up to 64
    /// (`CL_HL_THREADS`). With 1, no thread is started.
    pub fn copy_threads(self, threads: usize) -> Self {
        Self { copy_threads: Some(threads), ..self }
    }

    /// The most bytes of dropped buffers that are kept for reuse (`CL_HL_POOL`). With 0 there is
    /// no pool, and every buffer has its exact size. By default, all contexts of a device
    /// share an eighth of its memory, up to 4 GiB; less under a limit on the process's memory.
    pub fn pool_cap(self, bytes: usize) -> Self {
        Self { pool_cap: Some(bytes), ..self }
    }

    /// Gives the driver's error messages to `listener`, on the context's callback thread.
    pub fn on_error(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_error: Some(Arc::new(listener)), ..self }
    }

    /// Adds a raw property, such as a vendor's.
    ///
    /// # Safety
    /// `value` is valid for `name`, for as long as the context lives: the driver follows pointers.
    pub unsafe fn raw_property(
        mut self,
        name: cl_context_properties,
        value: cl_context_properties,
    ) -> Self {
        self.properties.push((name, value));
        self
    }

    /// Makes the context. Its devices are of one platform, and each is listed once.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a repeated device or a second platform. [`Error::Unsupported`] for a
    /// device below OpenCL 1.2, of another byte order, or without the OpenGL sharing asked for;
    /// [`Error::NoDevice`] if one is unavailable; [`Error::Setting`] for a bad variable.
    #[doc(alias = "clCreateContext")]
    pub fn build(&self) -> Result<Context> {
        for (index, device) in self.devices.iter().enumerate() {
            self.needs.map_or(Ok(()), |feature| device.require(feature))?;
            if self.devices[..index].contains(device) {
                return Err(Error::invalid(format_args!("the device {device} is listed twice")));
            }
            if device.platform() != self.devices[0].platform() {
                let first = &self.devices[0];
                return Err(Error::invalid(format_args!(
                    "{first} and {device} are of different platforms, so they need a context each; a `DevicePool` can drive both"
                )));
            }
        }
        let settings = self.settings()?;
        let _driver_call = crate::process::DriverCall::begin();
        let callbacks = Callbacks::default();
        let on_error = self.on_error.clone().map(|listener| -> Result<_> {
            let sender = callbacks.sender()?;
            let forward = move |message: &str| {
                let (listener, message) = (listener.clone(), message.to_owned());
                sender.run(move || listener(&message));
            };
            // SAFETY: the closure only sends to a channel.
            Ok(unsafe { ErrorCallback::new(forward) })
        });
        let on_error = on_error.transpose()?;
        let devices: Vec<_> = self.devices.iter().map(|device| device.as_core().clone()).collect();
        // SAFETY: whoever added a property vouched for it.
        let core = unsafe {
            cl_core::Context::create_with_properties(&devices, &self.properties, on_error.as_ref())
        }?;
        Ok(Context::register(core, self.devices.clone(), settings, callbacks, on_error))
    }

    pub(super) fn settings(&self) -> Result<Settings> {
        self.devices.iter().try_for_each(Device::check_usable)?;
        let any = |test: fn(&Device) -> bool| self.devices.iter().any(test);
        let waiting =
            env::setting("CL_HL_WAIT", "driver, brief, sleep or spin", |value| match value {
                "driver" => Some(Waiting::Driver),
                "brief" => Some(Waiting::Brief),
                "sleep" => Some(Waiting::Sleep),
                "spin" => Some(Waiting::Spin),
                _ => None,
            })?;
        let threads = env::setting("CL_HL_THREADS", "a number", |value| value.parse().ok())?;
        let pool_cap = env::setting("CL_HL_POOL", "off, or a number of bytes", |value| {
            if value == "off" { Some(0) } else { value.parse().ok() }
        })?;
        let staging = self
            .staging
            .or(env::switch("CL_HL_STAGING")?)
            .unwrap_or(any(|device| device.quirks().behind_bus));
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Settings {
            waiting: self.waiting.or(waiting).unwrap_or(match () {
                () if any(|device| device.quirks().spins || device.quirks().is_remote) => {
                    Waiting::Sleep
                }
                () if any(|device| device.quirks().answers_quickly) => Waiting::Brief,
                () => Waiting::Driver,
            }),
            staging,
            copy_threads: self
                .copy_threads
                .or(threads)
                .unwrap_or_else(|| if staging { cores().min(12) } else { 1 })
                .clamp(1, 64),
            pool_cap: self.pool_cap.or(pool_cap),
        })
    }
}

impl fmt::Debug for ContextBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ContextBuilder")
            .field("devices", &self.devices)
            .field("waiting", &self.waiting)
            .field("staging", &self.staging)
            .field("copy_threads", &self.copy_threads)
            .field("pool_cap", &self.pool_cap)
            .finish_non_exhaustive()
    }
}
