//! `CL_HL_TRACE=FILE`: a Chrome trace with a track for each queue, in device time.

use crate::order::{Observer, TraceEntry};
use crate::{Device, Error, Result, env};
use cl_core::{Event, info};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// Follows the last entry in the file, so that it is whole JSON after every flush.
const END: &str = "\n]}\n";

struct Trace {
    file: File,
    unwritten: String,
    start: Instant,
    tracks: usize,
    /// Each device, and what turns its clock into nanoseconds since `start`, once that is known.
    devices: Vec<(Device, Option<i128>)>,
}

static TRACE: LazyLock<Result<Option<Mutex<Trace>>>> = LazyLock::new(|| {
    let Some(path) = env::path("CL_HL_TRACE") else { return Ok(None) };
    let file = File::create(&path).and_then(|mut file| {
        write!(file, "{{\"traceEvents\":[\n{{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{{\"name\":\"cl-hl\"}}}}{END}")?;
        Ok(file)
    });
    let file = file.map_err(|error| Error::Setting {
        name: "CL_HL_TRACE",
        value: path.display().to_string(),
        expected: format!("a file that can be written ({error})"),
    })?;
    Ok(Some(Mutex::new(Trace {
        file,
        unwritten: String::new(),
        start: Instant::now(),
        tracks: 0,
        devices: Vec::new(),
    })))
});

/// The commands that are not in the trace yet, by the address of their entry. Its lock comes after
/// the trace's, and is never held for a write to the file.
static UNFINISHED: Mutex<BTreeMap<usize, (Track, TraceEntry)>> = Mutex::new(BTreeMap::new());

/// One queue's line in the trace.
#[derive(Clone, Copy)]
pub struct Track {
    trace: &'static Mutex<Trace>,
    device: usize,
    number: usize,
}

/// Whether queues need profiling for the trace.
pub fn is_on() -> Result<bool> {
    TRACE.as_ref().map(Option::is_some).map_err(Error::clone)
}

fn quoted(text: &str) -> String {
    let escape = |c: char| {
        if c < ' ' || c == '"' || c == '\\' { format!("\\u{:04x}", u32::from(c)) } else { c.into() }
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

impl Track {
    /// A new track for a queue on `device`, if there is a trace.
    pub fn new(device: &Device) -> Option<Self> {
        let shared = TRACE.as_ref().ok()?.as_ref()?;
        let trace = &mut *shared.lock();
        let index =
            trace.devices.iter().position(|(known, _)| known == device).unwrap_or_else(|| {
                trace.devices.push((device.clone(), None));
                trace.devices.len() - 1
            });
        trace.tracks += 1;
        let (pid, tid) = (index + 1, trace.tracks);
        for (kind, name) in
            [("process_name", device.to_string()), ("thread_name", format!("queue {tid}"))]
        {
            let name = quoted(&name);
            let _ = write!(
                trace.unwritten,
                ",\n{{\"ph\":\"M\",\"name\":\"{kind}\",\"pid\":{pid},\"tid\":{tid},\"args\":{{\"name\":{name}}}}}"
            );
        }
        Some(Self { trace: shared, device: index, number: tid })
    }
}

impl Trace {
    /// Adds a command that starts at `at`. Without a `length` it never ends. Both are in nanoseconds.
    fn add(&mut self, track: &Track, entry: &TraceEntry, at: i128, length: Option<u64>) {
        let (name, pid, tid) = (quoted(&entry.name), track.device + 1, track.number);
        let (kind, args) = entry
            .bytes
            .map_or(("kernel", String::new()), |bytes| ("transfer", format!("\"bytes\":{bytes}")));
        let at = at.max(0) as f64 / 1e3;
        let phase = length
            .map_or("\"B\"".into(), |length| format!("\"X\",\"dur\":{:.3}", length as f64 / 1e3));
        let _ = write!(
            self.unwritten,
            ",\n{{\"ph\":{phase},\"name\":{name},\"cat\":\"{kind}\",\"pid\":{pid},\"tid\":{tid},\"ts\":{at:.3},\"args\":{{{args}}}}}"
        );
    }

    /// When `entry` was issued, in nanoseconds since `start`.
    fn time_of(&self, entry: &TraceEntry) -> i128 {
        entry.issued.duration_since(self.start).as_nanos().cast_signed()
    }

    fn flush(&mut self) {
        if self.unwritten.is_empty() {
            return;
        }
        let text = std::mem::take(&mut self.unwritten) + END;
        let written = self
            .file
            .seek(SeekFrom::End(-(END.len() as i64)))
            .and_then(|_| self.file.write_all(text.as_bytes()));
        if let Err(error) = written {
            static REPORTED: std::sync::Once = std::sync::Once::new();
            REPORTED.call_once(|| {
                _ = writeln!(
                    std::io::stderr(),
                    "cl-hl: cannot write the file that CL_HL_TRACE names: {error}"
                )
            });
        }
    }
}

impl Observer for Track {
    fn command_issued(&self, entry: &TraceEntry) {
        UNFINISHED.lock().insert(std::ptr::from_ref(entry).addr(), (*self, entry.clone()));
    }

    /// A command that failed has no times, and is left out.
    fn command_ended(&self, entry: &TraceEntry, event: &Event) {
        let keys = [
            info::CL_PROFILING_COMMAND_QUEUED,
            info::CL_PROFILING_COMMAND_START,
            info::CL_PROFILING_COMMAND_END,
        ];
        let times = keys.map(|key| event.profiling_info(key));
        let trace = &mut *self.trace.lock();
        let is_unwritten = UNFINISHED.lock().remove(&std::ptr::from_ref(entry).addr()).is_some();
        if is_unwritten && let [Ok(queued), Ok(start), Ok(end)] = times {
            let issued = trace.time_of(entry);
            let shift = *trace.devices[self.device].1.get_or_insert(issued - i128::from(queued));
            trace.add(self, entry, i128::from(start) + shift, Some(end.saturating_sub(start)));
        }
    }

    fn flush(&self) {
        self.trace.lock().flush();
    }
}

/// Ends the trace with the commands that were not seen to end, each where it was issued. It is for
/// the end of the process, so it makes no call to a driver, and waits for a lock at most `patience`.
pub fn write_unfinished(patience: Duration) {
    let Some(Ok(Some(trace))) = LazyLock::get(&TRACE) else { return };
    let Some(mut trace) = trace.try_lock_for(patience) else { return };
    let unfinished = UNFINISHED.try_lock_for(patience).map(|mut all| std::mem::take(&mut *all));
    let mut unfinished = Vec::from_iter(unfinished.unwrap_or_default().into_values());
    unfinished.sort_by_key(|(_, entry)| entry.issued);
    for (track, entry) in &unfinished {
        let issued = trace.time_of(entry);
        trace.add(track, entry, issued, None);
    }
    trace.flush();
}
