//! The window, which shows the scene until it is closed.

use anyhow::{Context, Result, anyhow};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use opengl_example::{Canvas, Scene};
use std::time::Instant;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

/// Runs `events` until the window is closed, or has shown `most_frames`.
pub fn show(events: EventLoop<()>, most_frames: Option<u64>) -> Result<()> {
    let mut application = Application { view: None, most_frames, outcome: Ok(()) };
    events.run_app(&mut application)?;
    if let Some(View { frames, scene, .. }) = &application.view {
        println!("Showed {frames} frames, drawn on {}", scene.canvas.queue.device());
    }
    application.outcome
}

struct View {
    scene: Scene,
    // It is dropped before its window.
    surface: Surface<WindowSurface>,
    window: Window,
    start: Instant,
    frames: u64,
}

impl View {
    fn open(events: &ActiveEventLoop) -> Result<Self> {
        let attributes = Window::default_attributes().with_title("OpenCL and OpenGL");
        let (window, config) = DisplayBuilder::new()
            .with_window_attributes(Some(attributes))
            .build(events, Default::default(), |mut configs| {
                configs.next().expect("glutin offers one at least")
            })
            .map_err(|error| anyhow!("cannot open a window: {error}"))?;
        let (window, canvas) = (window.context("no window was made")?, Canvas::new(&config)?);
        let attributes = window.build_surface_attributes(Default::default())?;
        // SAFETY: the window outlives the surface.
        let surface = unsafe { config.display().create_window_surface(&config, &attributes) }?;
        canvas.context.make_current(&surface)?;
        Ok(Self { scene: Scene::new(canvas)?, surface, window, start: Instant::now(), frames: 0 })
    }

    fn draw(&mut self) -> Result<()> {
        let size = self.window.inner_size();
        self.window.resize_surface(&self.surface, &self.scene.canvas.context);
        self.scene.draw(self.start.elapsed().as_secs_f32(), size.width, size.height)?;
        self.surface.swap_buffers(&self.scene.canvas.context)?;
        self.frames += 1;
        self.window.request_redraw();
        Ok(())
    }
}

struct Application {
    view: Option<View>,
    most_frames: Option<u64>,
    outcome: Result<()>,
}

impl Application {
    fn stop_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let opened = View::open(events).map(|view| self.view = Some(view));
        self.stop_on_error(events, opened);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(view) = &mut self.view else { return };
        if event == WindowEvent::CloseRequested || Some(view.frames) == self.most_frames {
            events.exit();
        } else if event == WindowEvent::RedrawRequested {
            let drawn = view.draw();
            self.stop_on_error(events, drawn);
        }
    }
}
