//! Tests on the default device. Discovery and driver faults need a process each, and are in spec/driver.

use super::*;
use crate::error::Kind;

const SCALE: &str = "kernel void scale(global float *x, float factor, local float *spare) {
    spare[0] = factor;
    x[get_global_id(0)] *= spare[0];
}";

fn open() -> Device {
    Device::open(default_device().unwrap()).unwrap()
}

#[test]
fn uploads_launches_and_downloads_in_order() {
    let device = open();
    let mut kernel = device.build("scale", SCALE).unwrap().kernel("scale").unwrap();
    let buffer = device.allocate(16).unwrap();
    device.write(&buffer, 0, vec![1.0, 2.0, 3.0, 4.0]).unwrap();
    let args = [Arg::Buffer(&buffer), Arg::Bytes(bytemuck::bytes_of(&3f32)), Arg::Local(4)];
    device.launch(&mut kernel, &args, [4, 1, 1], [1, 1, 1], "scale").unwrap();
    device.write(&buffer, 3, vec![-1.0]).unwrap();
    let (mut head, mut tail) = ([0.0; 1], [0.0; 3]);
    device.read(&mut [(&buffer, 0, &mut head), (&buffer, 1, &mut tail), (&buffer, 0, &mut [])]).unwrap();
    assert_eq!((head, tail), ([3.0], [6.0, 9.0, -1.0]));
}

#[test]
fn a_freed_buffer_is_used_again() {
    let device = open();
    drop(device.allocate(1000).unwrap());
    assert_eq!((device.memory().in_use, device.memory().pooled), (0, 1024));
    let _held = (device.allocate(1010).unwrap(), device.allocate(0).unwrap());
    assert_eq!((device.memory().in_use, device.memory().pooled), (1280, 0));
}

#[test]
fn an_impossible_size_is_a_memory_error() {
    let error = open().allocate(usize::MAX).err().unwrap();
    assert_eq!(error.kind, Kind::Memory);
    assert!(error.to_string().contains("largest buffer"), "{error}");
}

#[test]
fn a_failed_build_names_the_device_and_quotes_the_compiler() {
    let device = open();
    let error = device.build("bad", "kernel void bad() { no_such_name = 1; }").err().unwrap().to_string();
    assert!(error.contains(&device.info().name) && error.contains("no_such_name"), "{error}");
}
