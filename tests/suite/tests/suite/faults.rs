//! Whichever call or command fails, a program gets an error or the right result, and leaks nothing.

use crate::support::*;
use cl_hl::sys::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES};
use test_driver::{Fault, borrowed};

/// Runs `scenario`, which asserts its results, once for each call that can fail, in each way.
fn survives(may_leak: &[&str], scenario: impl Fn(&Device) -> Result<()>) -> Test {
    let device = Device::best()?;
    // The driver's own start-up is paid once: PoCL ends its threads with its last context.
    let _warm = Queue::on(&device)?;
    scenario(&device)?;
    for fault in [
        Fault::Once(CL_OUT_OF_RESOURCES),
        Fault::Once(CL_OUT_OF_HOST_MEMORY),
        Fault::AfterQueueing,
        Fault::FromThenOn(CL_OUT_OF_RESOURCES),
    ] {
        for target in 0.. {
            println!("{fault:?} at {target}");
            let before = test_driver::live_handles();
            let came = test_driver::inject(fault, target);
            let outcome = scenario(&device);
            let came = came();
            test_driver::inject_nothing();
            assert_eq!(test_driver::faults_seen(), [""; 0]);
            let mut leaked = test_driver::live_handles();
            for maker in before {
                leaked.remove(leaked.iter().position(|other| *other == maker).unwrap());
            }
            leaked.retain(|maker| {
                !(matches!(fault, Fault::FromThenOn(_)) && may_leak.contains(maker))
            });
            assert_eq!(leaked, [""; 0]);
            if !came {
                outcome?;
                break;
            }
        }
    }
    Ok(())
}

/// Once no wait works any more, host memory that a command may still use has to be leaked. These
/// calls make what holds such memory.
const PINNED: &[&str] = &["clCreateBuffer", "clCreateCommandQueue", "clCreateContext"];
const SHARED: &[&str] = &["clSVMAlloc", "clCreateContext"];

fn on(device: &Device, staged: bool) -> Result<Queue> {
    Context::builder(std::slice::from_ref(device))
        .staging(staged)
        .copy_threads(2)
        .waiting(Waiting::Driver)
        .build()?
        .queue(device)
}

/// Each scenario runs thousands of times, so on one driver: the quickest that has its feature.
macro_rules! scenarios {
    ($($name:ident on $driver:literal, $may_leak:expr, $scenario:expr;)*) => {$(
        #[test]
        fn $name() {
            with_test_driver(|| {
                needs!(driver_is($driver) && std::env::var_os("CL_HL_STAGING").is_none(), concat!("the plain run on ", $driver));
                survives($may_leak, $scenario)
            });
        }
    )*};
}

scenarios! {
    in_discovery on "PoCL 3", &[], discovery;
    in_direct_transfers on "PoCL 3", &[], |device| transfers(device, false, 600_000);
    in_small_staged_transfers on "PoCL 3", PINNED, |device| transfers(device, true, 1000);
    in_large_staged_transfers on "PoCL 3", PINNED, large_transfers;
    in_commands_across_queues on "PoCL 3", &[], across_queues;
    in_host_memory on "PoCL 3", PINNED, host_memory;
    in_images on "PoCL 3", &[], images;
    in_builds_and_launches on "PoCL 3", &[], launches;
    in_links_and_binaries on "PoCL 3", &[], links;
    in_svm on "PoCL 3", SHARED, svm;
    in_algorithms on "PoCL 3", &[], algorithms;
    in_a_device_pool on "PoCL 3", &[], pool;
    in_user_events_and_callbacks on "PoCL 3", &[], user_events;
    in_opengl_sharing on "PoCL 3", &[], opengl;
    in_pipes_and_device_queues on "Intel", &[], pipes;
    in_spirv on "Intel", &[], spirv;
}

fn user_events(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    let (buffer, data, (send, outcomes)) =
        (queue.zeros::<u8>(100_000)?, [7; 100_000], std::sync::mpsc::channel());
    buffer.on_release(|| {})?;
    // PoCL crashes if the event fails while this runs, and later waits may be the calls that fail.
    queue.finish()?;
    // SAFETY: it is dropped, and so set, before the queue.
    let gate = unsafe { queue.context().user_event() }?;
    let ((), written) = borrowed(data.as_ptr_range(), || {
        queue.after(gate.event()).record(|queue| queue.write(&buffer, &data))
    })?;
    gate.complete()?;
    written.on_complete(move |outcome| drop(send.send(outcome)))?;
    outcomes.recv().unwrap()?;
    same(&queue.download(&buffer)?, &data);
    Ok(())
}

fn opengl(device: &Device) -> Result<()> {
    static PRETENDING: std::sync::OnceLock<Device> = std::sync::OnceLock::new();
    let device = PRETENDING.get_or_init(|| {
        crate::gl::pretend_sharing();
        Device::from_core(device.as_core().clone()).unwrap()
    });
    let queue = on(device, false)?;
    // SAFETY: the pretending driver makes an object of its own.
    let mut shared = unsafe { queue.context().gl_buffer::<u32>(1, MemFlags::READ_WRITE) }?;
    let acquired = queue.acquire(&mut shared)?;
    queue.fill(&*acquired, 3)?;
    assert_eq!(queue.download(&*acquired)?, [3; 4]);
    acquired.release()
}

fn spirv(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    // SAFETY: the module is valid.
    let program = unsafe {
        ProgramBuilder::new().build_spirv(
            queue.context(),
            &crate::optional::module(),
            &[SpecConstant::new(7, 9)],
        )
    }?;
    assert_eq!(crate::sources::value_of(&queue, &program)?, 9);
    Ok(())
}

fn discovery(device: &Device) -> Result<()> {
    let again = Device::from_core(device.as_core().clone())?;
    assert!(again.name() == device.name() && again.supports(Feature::Images));
    assert_eq!(device.partition(Partition::ByCounts(&[1]))?[0].compute_units(), 1);
    let queue = Context::builder(&[again]).on_error(|_| {}).build()?.queue(device)?;
    Queue::from_core(queue.as_core().clone())?.finish()
}

fn transfers(device: &Device, staged: bool, len: usize) -> Result<()> {
    let (queue, data, mut back) = (on(device, staged)?, random::<u8>(len, 1), vec![0; len]);
    borrowed(data.as_ptr_range(), || {
        borrowed(back.as_ptr_range(), || {
            let buffer = queue.zeros::<u8>(len)?;
            queue.write(&buffer, &data)?;
            queue.write_rect(&buffer, Layout::rows(10), &data, Layout::rows(10), [5, 5])?;
            queue.read(&buffer, &mut back)?;
            same(&back, &data);
            let packed = queue.upload_packed(&[&data[..len / 2], &data[len / 2..]])?;
            queue.read_many([(packed.item(1)?.slice(..9)?, &mut back[..9])])?;
            same(&back[..9], &data[len / 2..][..9]);
            Ok(())
        })
    })
}

fn large_transfers(device: &Device) -> Result<()> {
    static DATA: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| random(5 << 20, 1));
    let queue = on(device, true)?;
    // Packed arrays are always staged, which pins the memory that the download then finds.
    let packed = borrowed(DATA.as_ptr_range(), || queue.upload_packed(&[&*DATA]))?;
    assert!(queue.download(&packed)? == *DATA);
    Ok(())
}

fn across_queues(device: &Device) -> Result<()> {
    let first = on(device, false)?;
    let (second, unordered) = (
        first.sibling()?,
        first.context().queue_builder(device).out_of_order().profiling().build()?,
    );
    let (a, b) = (first.zeros::<[u8; 3]>(10)?, second.zeros::<[u8; 3]>(10)?);
    let ((), filled) = unordered.record(|queue| queue.fill(&a, [1, 2, 3]))?;
    second.after(&filled).copy(&a, &b)?;
    second.copy_rect(&b, Layout::rows(2), &a, Layout::rows(5), [2, 2])?;
    first.with_raw([&b], |_, _| ())?;
    unordered.barrier()?;
    first.migrate(&a)?;
    assert_eq!(first.download(&b)?, [[1, 2, 3]; 10]);
    filled.times()?;
    pollster::block_on(unordered.marker()?)
}

fn host_memory(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    let (mut wrapped, mut pinned) = (queue.buffer().wrap(vec![1u8; 64])?, queue.pinned::<u8>(64)?);
    queue.map_mut(&mut wrapped, ..)?.fill(2);
    pinned = queue.read_owned(&wrapped, pinned)?.wait()?;
    assert_eq!(*pinned, [2; 64]);
    pinned.fill(3);
    drop(queue.write_owned(&wrapped, pinned)?);
    assert_eq!(*queue.map(&wrapped, ..)?, [3; 64]);
    Ok(())
}

fn images(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    let (mut image, other) = (
        queue.image(Format::RGBA_UINT8, [2, 2]).zeros()?,
        queue.image(Format::RGBA_UINT8, [2, 2]).upload(&[[5; 4]; 4])?,
    );
    queue.sampler(Coordinates::Pixels, AddressingMode::NONE, FilterMode::NEAREST)?;
    queue.copy_image(&other, &image)?;
    queue.map_image(&mut image, [0, 0], [2, 2])?.row_mut(1, 0)?.fill([6; 4]);
    let buffer = queue.zeros(4)?;
    queue.copy_image_to_buffer(&image, &buffer)?;
    assert_eq!(
        queue.download_image(&queue.image(Format::RGBA_UINT8, 4).over(buffer)?)?,
        [[5; 4], [5; 4], [6; 4], [6; 4]]
    );
    Ok(())
}

fn launches(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    let recipe = ProgramBuilder::new().source("typedef int whole; kernel void add(global const int *a, global whole *b) { b[0] += a[0]; }");
    let (add, x) =
        (recipe.cache(false).build(queue.context())?.kernel("add")?, queue.upload(&[1; 100])?);
    // SAFETY: one work-item touches one element of each view; the second launch is refused.
    unsafe {
        queue.launch(&add, 1, (&x.slice(64..65)?, &x.slice(1..2)?))?;
        assert!(queue.launch(&add, 1, (&x, &queue.zeros::<f32>(1)?)).is_err());
    }
    assert_eq!(queue.download(&x.slice(..3)?)?, [1, 2, 1]);
    Ok(())
}

fn links(device: &Device) -> Result<()> {
    let (queue, cache) = (on(device, false)?, tempfile::tempdir().unwrap());
    let recipe = ProgramBuilder::new()
        .source("kernel void run(global int *x) { *x = 4; }")
        .cache(true)
        .cache_dir(cache.path());
    recipe.build(queue.context())?;
    assert_eq!(crate::sources::value_of(&queue, &recipe.build(queue.context())?)?, 4);
    assert_eq!(queue.context().link(&[&recipe.compile(queue.context())?])?.kernel_names(), ["run"]);
    Ok(())
}

fn svm(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    let mut shared = queue.buffer().svm(Svm::Coarse).upload(&[1u8; 8])?;
    queue.map_mut(&mut shared, 4..)?.fill(2);
    assert_eq!(queue.download(&shared)?, [1, 1, 1, 1, 2, 2, 2, 2]);
    queue.fill(&shared, 0)
}

fn pipes(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    assert_eq!(queue.pipe::<u32>(8)?.capacity(), 8);
    queue.device_queue(None).map(drop)
}

fn algorithms(device: &Device) -> Result<()> {
    let queue = on(device, false)?;
    let numbers = queue.upload(&[3u8, 1, 2])?;
    algo::sort(&queue, &numbers)?;
    assert_eq!(queue.download(&numbers)?, [1, 2, 3]);
    Ok(())
}

fn pool(device: &Device) -> Result<()> {
    let pool = DevicePool::new(std::slice::from_ref(device), |queue| queue.zeros::<u8>(1))?;
    let outcomes: Vec<_> = pool
        .map(0..3, |worker, value| {
            worker
                .queue()
                .fill(worker.state(), value)
                .and_then(|()| worker.queue().download(worker.state()))
        })
        .collect();
    outcomes
        .into_iter()
        .zip(0..)
        .try_for_each(|(outcome, value)| outcome.map(|bytes| assert_eq!(bytes, [value])))
}
