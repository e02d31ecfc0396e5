//! The method, as bench/dora/gonode/method.go describes it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const STAMP: usize = 8;
const MARKS_BELOW: u64 = 1 << 20;
const LEAST_MESSAGES: u64 = 3;
const MOST_SAMPLES: usize = 4096;

/// The two ways to send.
pub trait Outlet {
    fn copy(&mut self, data: &[u8]) -> Result;
    fn borrow(&mut self, size: usize, fill: impl FnOnce(&mut [u8])) -> Result;
}

/// The connection to the benchmark.
pub struct Control(UnixStream);

impl Control {
    pub fn dial(folder: &str, role: &str) -> Result<Self> {
        let control = Self(UnixStream::connect(format!("{folder}/{role}"))?);
        control.say(&[std::process::id().into()])?;
        Ok(control)
    }

    fn say(&self, numbers: &[u64]) -> Result {
        let words: Vec<String> = numbers.iter().map(u64::to_string).collect();
        Ok((&self.0).write_all((words.join(" ") + "\n").as_bytes())?)
    }
}

fn monotonic() -> u64 {
    let mut now = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call writes only to `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

fn resize(pattern: &mut Vec<u8>, size: usize) {
    if pattern.len() != size {
        *pattern = (0..251).collect::<Vec<u8>>().repeat(size / 251 + 1);
        pattern.truncate(size);
    }
}

fn stamp(data: &mut [u8], mark: u64) -> u64 {
    let now = monotonic();
    let bytes = if mark == 0 { now } else { mark }.to_le_bytes();
    let tail = data.len() - STAMP;
    data[..STAMP].copy_from_slice(&bytes);
    data[tail..].copy_from_slice(&bytes);
    now
}

pub fn obey(control: Control, outlet: &mut impl Outlet) -> Result {
    let mut own = Vec::new();
    for line in BufReader::new(&control.0).lines() {
        let order: Vec<u64> = line?.split(' ').flat_map(str::parse).collect();
        let &[size, borrowed, pause, length, mark] = order.as_slice() else {
            return Err("an order is five numbers".into());
        };
        resize(&mut own, size as usize);
        let least = if mark == 0 { LEAST_MESSAGES } else { 1 };
        let began = monotonic();
        let (mut sent, mut now) = (0, began);
        while sent < least || now - began < length {
            if pause > 0 {
                std::thread::sleep(Duration::from_nanos(pause));
            }
            if borrowed == 1 {
                outlet.borrow(own.len(), |lent| {
                    lent.copy_from_slice(&own);
                    now = stamp(lent, mark);
                })?;
            } else {
                now = stamp(&mut own, mark);
                outlet.copy(&own)?;
            }
            sent += 1;
        }
        control.say(&[sent, began])?;
    }
    Ok(())
}

#[derive(Default)]
struct Turn {
    damaged: u64,
    handled: u64,
    bytes: u64,
    last: u64,
    ages: Vec<u64>,
}

pub struct Meter {
    control: Control,
    pattern: Vec<u8>,
    mark: u64,
    marked: u64,
    turn: Turn,
}

impl Meter {
    pub fn new(control: Control) -> Self {
        Self {
            control,
            pattern: Vec::new(),
            mark: 0,
            marked: 0,
            turn: Turn::default(),
        }
    }

    pub fn receive(&mut self, data: &[u8]) -> Result {
        let end = data.len() - STAMP;
        let head = u64::from_le_bytes(data[..STAMP].try_into()?);
        let tail = u64::from_le_bytes(data[end..].try_into()?);
        let now = monotonic();
        if head != tail {
            self.turn.damaged += 1;
        } else if head < MARKS_BELOW && head > self.mark {
            resize(&mut self.pattern, data.len());
            let turn = std::mem::take(&mut self.turn);
            let wrong = end > STAMP && data[STAMP..end] != self.pattern[STAMP..end];
            let (address, damaged) = (data.as_ptr() as u64, turn.damaged + u64::from(wrong));
            let counts = [now, address, damaged, turn.handled, turn.bytes, turn.last];
            self.control.say(&[&counts[..], &turn.ages].concat())?;
            (self.mark, self.marked) = (head, now);
        } else if head > self.marked {
            self.turn.handled += 1;
            self.turn.bytes += data.len() as u64;
            self.turn.last = now;
            if self.turn.ages.len() < MOST_SAMPLES {
                self.turn.ages.push(now - head);
            }
        }
        Ok(())
    }
}
