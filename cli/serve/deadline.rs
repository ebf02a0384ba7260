//! Ends a connection whose request takes too long, however slowly its bytes arrive or are taken.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};

/// From a request's first byte to its answer.
pub const REQUEST_TIME: Duration = Duration::from_secs(5);
/// Longer than the API server keeps an idle connection, so that it never writes to one that we are closing.
const IDLE_TIME: Duration = Duration::from_secs(120);

pub struct Deadline<S> {
    stream: S,
    timer: Pin<Box<Sleep>>,
    answered: Arc<AtomicBool>,
    idle: bool,
}

impl<S: Unpin> Deadline<S> {
    /// Also gives the flag to set when a request has been answered.
    pub fn new(stream: S) -> (Self, Arc<AtomicBool>) {
        let answered = Arc::<AtomicBool>::default();
        (
            Self { stream, timer: Box::pin(sleep(REQUEST_TIME)), answered: answered.clone(), idle: false },
            answered,
        )
    }

    fn restart(&mut self, idle: bool) {
        self.idle = idle;
        self.timer.as_mut().reset(Instant::now() + if idle { IDLE_TIME } else { REQUEST_TIME });
    }

    fn bounded<T>(
        &mut self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(Pin<&mut S>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if self.answered.swap(false, Ordering::Relaxed) {
            self.restart(true);
        }
        match poll(Pin::new(&mut self.stream), cx) {
            Poll::Pending => self.timer.as_mut().poll(cx).map(|()| Err(io::ErrorKind::TimedOut.into())),
            ready => ready,
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Deadline<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = self.bounded(cx, |stream, cx| stream.poll_read(cx, buffer));
        if self.idle && read.is_ready() {
            self.restart(false);
        }
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Deadline<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.bounded(cx, |stream, cx| stream.poll_write(cx, bytes))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.bounded(cx, AsyncWrite::poll_flush)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.bounded(cx, AsyncWrite::poll_shutdown)
    }
}
