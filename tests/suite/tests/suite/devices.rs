//! Finding and choosing devices, and drivers that answer oddly.

use crate::support::*;
use cl_hl::sys::*;
use std::env::var;

#[test]
fn a_missing_library_or_platform_is_named_with_its_remedy() -> Test {
    let starts = child(|| {
        refused(Queue::new(), &var("EXPECTED")?.split('|').collect::<Vec<_>>());
        assert!(Device::all().map_or(var("CL_HL_LIBRARY").is_ok(), |devices| devices.is_empty()));
        Ok(())
    });
    starts.run(&[
        ("CL_HL_LIBRARY", "/nowhere/libOpenCL.so"),
        ("EXPECTED", "CL_HL_LIBRARY|/nowhere/libOpenCL.so"),
    ]);
    let other = if cfg!(windows) { "kernel32.dll" } else { "libm.so.6" };
    starts.run(&[("CL_HL_LIBRARY", other), ("EXPECTED", "does not export clGetPlatformIDs")]);
    if cfg!(windows) {
        // Its loader has no variables that hide a driver or a library.
        return Ok(());
    }
    let empty = tempfile::tempdir()?;
    starts.run(&[
        ("OCL_ICD_VENDORS", empty.path().to_str().unwrap()),
        ("EXPECTED", "no platform|install"),
    ]);
    // The system's loader finds these first, and cannot open them.
    ["libOpenCL.so.1", "libOpenCL.so"]
        .iter()
        .try_for_each(|name| std::fs::write(empty.path().join(name), ""))?;
    starts.run(&[
        ("LD_LIBRARY_PATH", empty.path().to_str().unwrap()),
        ("EXPECTED", "no OpenCL library|install"),
    ]);
    Ok(())
}

#[test]
fn a_feature_whose_calls_an_old_library_lacks_is_not_offered() -> Test {
    let starts = child(|| {
        let old = Api { clSVMAlloc: None, clCreateProgramWithIL: None, ..load()? };
        // SAFETY: these are the library's own functions.
        assert!(unsafe { install(old) });
        let queue = queue();
        assert!(
            ![Feature::CoarseSvm, Feature::SpirV].iter().any(|it| queue.device().supports(*it))
        );
        refused(queue.buffer().svm(Svm::Coarse).zeros::<u8>(1), &["does not support", "SVM"]);
        Ok(())
    });
    needs!(Feature::CoarseSvm);
    starts.run(&[]);
    Ok(())
}

#[test]
fn a_platform_without_devices_or_a_broken_one_hides_no_other() {
    with_test_driver(|| {
        let real = cl_core::Platform::all()?
            .into_iter()
            .find(|platform| !platform.devices(cl_core::DeviceType::ALL).unwrap().is_empty())
            .unwrap();
        let real = real.as_raw().expose_provenance();
        test_driver::intercept(move |call| match (call.name, call.get("platform")) {
            // SAFETY: these are the call's own outputs, and it asks for as many as it is told of.
            ("clGetPlatformIDs", _) => unsafe {
                call.put("num_platforms", 3u32);
                call.put("platforms", [1, 2, real]);
                Some(0)
            },
            ("clGetPlatformInfo", Some(1 | 2)) => Some(call.answer(b"OpenCL 1.1 fake\0")),
            ("clGetDeviceIDs", Some(1)) => Some(call.fail(CL_DEVICE_NOT_FOUND)),
            ("clGetDeviceIDs", Some(2)) => Some(call.fail(CL_OUT_OF_RESOURCES)),
            _ => None,
        });
        let (platforms, queue) = (Platform::all()?, Queue::new()?);
        assert!(
            platforms.len() == 3
                && platforms[0].devices()?.is_empty()
                && queue.device().platform() == &platforms[2]
        );
        refused(platforms[0].extension_function("clAnything"), &["needs OpenCL 1.2", "has 1.1"]);
        Ok(())
    });
}

#[test]
fn odd_strings_are_read_and_unusable_devices_refused() {
    with_test_driver(|| {
        let core = Device::best()?.as_core().clone();
        let answering = |key, bytes: &'static [u8]| {
            test_driver::intercept(move |call| {
                call.asks("clGetDeviceInfo", key).then(|| call.answer(bytes))
            });
            Device::from_core(core.clone()).unwrap()
        };
        for (bytes, name) in [
            (&b""[..], ""),
            (b"\0", ""),
            (b" Card \0\0\0junk", "Card"),
            (b"Caf\xe9", "Caf\u{fffd}"),
        ] {
            assert_eq!(answering(CL_DEVICE_NAME, bytes).name(), name);
        }
        refused(Queue::on(&answering(CL_DEVICE_ENDIAN_LITTLE, &[0; 4])), &["byte order"]);
        refused(
            Queue::on(&answering(CL_DEVICE_VERSION, b"OpenCL 1.1 old")),
            &["OpenCL 1.2", "1.1"],
        );
        refused(Queue::on(&answering(CL_DEVICE_AVAILABLE, &[0; 4])), &["not available"]);
        Ok(())
    });
}

/// The name, type, unified memory and compute units of each device of a made-up machine.
const MACHINE: [(&str, u64, u32, u32); 6] = [
    ("llvmpipe", CL_DEVICE_TYPE_GPU, 0, 999),
    ("Xeon", CL_DEVICE_TYPE_CPU, 1, 64),
    ("Iris", CL_DEVICE_TYPE_GPU, 1, 96),
    ("RTX 3060", CL_DEVICE_TYPE_GPU, 0, 28),
    ("RTX 4090", CL_DEVICE_TYPE_GPU, 0, 128),
    ("Radeon", CL_DEVICE_TYPE_GPU, 0, 60),
];

fn pretend_machine() -> Test {
    test_driver::install();
    let real = cl_core::Platform::all()?
        .into_iter()
        .flat_map(|platform| platform.devices(cl_core::DeviceType::ALL).unwrap())
        .next()
        .unwrap();
    let (platform, real) = (real.platform()?.as_raw().addr(), real.as_raw().expose_provenance());
    test_driver::intercept(move |call| {
        if call.name == "clGetDeviceIDs" && call.get("platform") == Some(platform) {
            // SAFETY: these are the call's own outputs, and it asks for as many as it is told of.
            unsafe {
                call.put("num_devices", 6u32);
                call.put("devices", [1usize, 2, 3, 4, 5, 6]);
            }
            return Some(0);
        }
        let index = call.get("device")? - 1;
        let (name, kind, unified, units) = *MACHINE.get(index)?;
        call.set("device", real);
        Some(match call.get("param_name")? as u32 {
            CL_DEVICE_NAME => call.answer(name.as_bytes()),
            CL_DEVICE_TYPE => call.answer(&kind.to_ne_bytes()),
            CL_DEVICE_HOST_UNIFIED_MEMORY => call.answer(&unified.to_ne_bytes()),
            CL_DEVICE_MAX_COMPUTE_UNITS => call.answer(&units.to_ne_bytes()),
            CL_DEVICE_GLOBAL_MEM_SIZE => call.answer(&((index as u64) << 30).to_ne_bytes()),
            CL_DEVICE_EXTENSIONS => call.answer(if index > 2 {
                b"cl_khr_device_uuid cl_khr_pci_bus_info"
            } else {
                b"cl_khr_device_uuid_not"
            }),
            CL_DEVICE_UUID_KHR if index > 2 => call.answer(&[0xa0 + index as u8; 16]),
            CL_DEVICE_PCI_BUS_INFO_KHR => {
                call.answer(bytemuck::bytes_of(&[0, 0x38 + index as u32, 0, 1]))
            }
            _ => call.forward(),
        })
    });
    Ok(())
}

#[test]
fn devices_are_ranked_and_filtered() {
    let chooses = child(|| {
        pretend_machine()?;
        let names = |filter: DeviceFilter<'_>| {
            filter.all().unwrap().iter().map(Device::name).collect::<Vec<_>>().join(", ")
        };
        assert_eq!(names(Device::filter()), "RTX 4090, Radeon, RTX 3060, Iris, Xeon, llvmpipe");
        assert_eq!(
            names(Device::filter().gpu().matching(|device| device.compute_units() < 100)),
            "Radeon, RTX 3060, Iris"
        );
        assert_eq!(
            names(Device::filter().kind(DeviceKind::Cpu).min_version(Version::new(1, 2))),
            "Xeon"
        );
        assert_eq!(
            names(Device::filter().extension("cl_khr_device_uuid").min_memory(4 << 30)),
            "RTX 4090, Radeon"
        );
        refused(
            Device::filter().min_version(Version::new(9, 0)).best(),
            &["OpenCL 9.0", "1: Xeon"],
        );
        Ok(())
    });
    chooses.run(&[("CL_HL_DEVICE", "")]);
}

#[test]
fn the_environment_names_a_device() {
    let chooses = child(|| {
        pretend_machine()?;
        match &*var("EXPECTED")? {
            "" => refused(
                Queue::new(),
                &["CL_HL_DEVICE=", "0: llvmpipe", "5: Radeon", "0000:3d:00.1", "a5a5a5a5-a5a5-"],
            ),
            name => assert_eq!(Device::best()?.name(), name),
        }
        Ok(())
    });
    let cases = [
        ("1", "Xeon"),
        ("3060", "RTX 3060"),
        ("rtx", "RTX 4090"),
        (" IRIS ", "Iris"),
        ("GPU-A5A5A5A5-a5a5-a5a5-a5a5-a5a5a5a5a5a5", "Radeon"),
        ("00000000:3B:00.1", "RTX 3060"),
        ("3d:00.1", "Radeon"),
        ("voodoo", ""),
    ];
    cases.iter().for_each(|(wanted, expected)| {
        drop(chooses.run(&[("CL_HL_DEVICE", wanted), ("EXPECTED", expected)]))
    });
}

#[test]
fn a_bad_setting_is_named() {
    let starts = child(|| {
        refused(
            Queue::new().and_then(|queue| queue.build(SPIN)),
            &[&var("NAME")?, "/no/good", "must be"],
        );
        Ok(())
    });
    for name in
        ["CL_HL_WAIT", "CL_HL_STAGING", "CL_HL_THREADS", "CL_HL_POOL", "CL_HL_CACHE", "CL_HL_TRACE"]
    {
        starts.run(&[("NAME", name), (name, "/no/good")]);
    }
}

#[test]
fn many_threads_may_make_the_first_call() -> Test {
    let starts = child(|| {
        let barrier = std::sync::Barrier::new(16);
        let start = || {
            barrier.wait();
            let queue = queue();
            assert_eq!(queue.download(&queue.upload(&[7]).unwrap()).unwrap(), [7]);
        };
        std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(start))));
        Ok(())
    });
    needs!(threads);
    (0..if driver_is("NVIDIA") { 1 } else { 4 }).for_each(|_| drop(starts.run(&[])));
    Ok(())
}

#[test]
fn a_context_of_several_devices_shares_buffers_and_kernels() -> Test {
    let shares = child(|| {
        let devices = Device::all()?;
        let context = Context::new(&devices)?;
        let queues =
            devices.iter().map(|device| context.queue(device)).collect::<Result<Vec<_>>>()?;
        let (spin, x) = (kernel(&queues[0], SPIN), queues[0].zeros::<u32>(2)?);
        queues
            .iter()
            .cycle()
            .take(9)
            // SAFETY: the kernel touches two elements.
            .try_for_each(|queue| unsafe { queue.launch(&spin, 1, (&x, 1000u32)) })?;
        assert_eq!((devices.len(), queues[1].download(&x)?[0]), (3, 9));

        let only_last =
            ProgramBuilder::new().source(SPIN).devices(&devices[2..]).build(&context)?;
        assert_eq!(
            [only_last.status(&devices[0])?, only_last.status(&devices[2])?],
            [BuildStatus::NONE, BuildStatus::SUCCESS]
        );
        // SAFETY: as above.
        let run =
            |queue: &Queue| unsafe { queue.launch(&only_last.kernel("spin")?, 1, (&x, 1u32)) };
        refused(run(&queues[0]), &["not built for"]);
        run(&queues[2])?;
        assert_eq!(algo::max(&queues[1], &x.slice(..1)?)?, Some(10));
        refused(Context::new(&devices[..1])?.queue(&devices[1]), &["not among"]);
        refused(Context::new(&[devices[0].clone(), devices[0].clone()]), &["twice"]);
        refused(Context::new(&[]), &["needs a device"]);
        Ok(())
    });
    needs!(several_devices);
    shares.run(&[three_devices()]);
    Ok(())
}

#[test]
fn the_error_callback_runs_on_our_own_thread() {
    with_test_driver(|| {
        let (notices, noticed) = std::sync::mpsc::channel();
        test_driver::intercept(move |call| {
            (call.name == "clCreateContext").then(|| {
                notices.send((call.get("pfn_notify").unwrap(), call.get("user_data").unwrap()))
            });
            None
        });
        let (messages, received) = std::sync::mpsc::channel();
        let listener = move |message: &str| {
            messages.send(format!("{message} on {:?}", std::thread::current().name())).unwrap()
        };
        let context = Context::builder(&[Device::best()?]).on_error(listener).build()?;
        let (notify, data) = noticed.recv()?;
        // SAFETY: this is the callback that the driver was given, called as a driver would.
        let notify = |text: &std::ffi::CStr| unsafe {
            std::mem::transmute::<
                usize,
                unsafe extern "system" fn(*const std::ffi::c_char, usize, usize, usize),
            >(notify)(text.as_ptr(), 0, 0, data)
        };
        notify(c"trouble");
        assert_eq!(received.recv()?, "trouble on Some(\"cl-hl callbacks\")");
        drop(context);
        notify(c"too late");
        assert!(received.recv().is_err());
        Ok(())
    });
}

proptest::proptest! {
    #![proptest_config(seeded(1000))]
    #[test]
    fn versions_and_identities_are_read_back(major in 0..99u32, minor in 0..99u32, tail in "( \\PC*)?", uuid: [u8; 16], pci: [u16; 4], junk in "\\PC*") {
        for prefix in ["OpenCL", "OpenCL C"] {
            assert_eq!(Version::parse(&format!("{prefix} {major}.{minor}{tail}")), Some(Version::new(major, minor)));
        }
        assert_eq!(Uuid::parse(&Uuid(uuid).to_string()), Some(Uuid(uuid)));
        let [domain, bus, device, function] = pci.map(u32::from);
        let address = PciAddress { domain, bus, device, function };
        assert_eq!(PciAddress::parse(&address.to_string()), Some(address));
        let junk = format!("x{junk}");
        assert_eq!((Version::parse(&junk), Uuid::parse(&junk), PciAddress::parse(&junk)), (None, None, None));
    }
}
