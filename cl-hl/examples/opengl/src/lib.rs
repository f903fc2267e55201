//! The parts of the OpenGL example: a context that shares with OpenCL, and the scene that it draws.
//! They use EGL, so they are for Linux.

mod canvas;
mod scene;

pub use canvas::Canvas;
pub use scene::Scene;
