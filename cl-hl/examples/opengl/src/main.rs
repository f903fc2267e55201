//! A kernel fills a texture, which OpenGL draws: in a window, or into a file where there is no
//! display.

mod window;

use anyhow::{Context, Result};
use clap::Parser;
use opengl_example::{Canvas, Scene};
use std::path::{Path, PathBuf};
use winit::event_loop::EventLoop;

/// A kernel fills a texture, which OpenGL draws.
#[derive(Parser)]
struct Options {
    /// Save a picture here, and open no window. Without a display, the default is rings.png.
    #[arg(long)]
    output: Option<PathBuf>,
    /// Close the window after this many frames.
    #[arg(long)]
    frames: Option<u64>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    match options.output {
        Some(path) => save(&path),
        None => match EventLoop::new() {
            Ok(events) => window::show(events, options.frames),
            Err(_) => save("rings.png".as_ref()),
        },
    }
}

fn save(path: &Path) -> Result<()> {
    let scene = Scene::new(Canvas::without_display()?)?;
    let device = scene.canvas.queue.device().clone();
    scene.picture()?.save(path).with_context(|| format!("cannot save {}", path.display()))?;
    println!("Saved {}, drawn on {device}", path.display());
    Ok(())
}
