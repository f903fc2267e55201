//! Prints every platform and device. With `--short`, one line for each device.

use cl_hl::info::{Key, Keyed};
use cl_hl::{Device, Platform, Result};

fn main() -> Result<()> {
    let devices = Device::all()?;
    if std::env::args().any(|arg| arg == "--short") {
        devices.iter().enumerate().for_each(|(index, device)| println!("{index}: {device}"));
        return Ok(());
    }
    let platforms = Platform::all()?;
    if platforms.is_empty() {
        // Its error says what is missing.
        Device::best()?;
    }
    for platform in platforms {
        println!("Platform: {}", platform.name());
        print_facts("  ", |key| platform.as_core().info(key).ok());
        for (index, device) in
            devices.iter().enumerate().filter(|(_, device)| *device.platform() == platform)
        {
            println!(
                "\n  Device {index}: {} ({:?}, {} MiB)",
                device.name(),
                device.kind(),
                device.global_memory() >> 20
            );
            device.uuid().inspect(|uuid| println!("    {:58}{uuid}", "UUID"));
            device.pci_address().inspect(|address| println!("    {:58}{address}", "PCI address"));
            print_facts("    ", |key| device.info(key).ok());
        }
        println!();
    }
    Ok(())
}

/// Prints each key that the driver answers.
fn print_facts<Of: Keyed>(indent: &str, answer: impl Fn(Key<Of, String>) -> Option<String>) {
    for (name, key) in Of::KEYS {
        if let Some(text) = answer(*key) {
            println!("{indent}{name:58}{}", text.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
}
