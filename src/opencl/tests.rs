//! Tests on the default device. Discovery and driver faults need a process each, and are in spec/driver.

use super::*;
use crate::error::Kind;

const SCALE: &str = "kernel void scale(global float *x, float factor, local float *spare) {
    spare[0] = factor;
    x[get_global_id(0)] *= spare[0];
}";

fn floats(values: &[f32]) -> Source {
    Box::new(bytemuck::cast_slice::<f32, u8>(values).to_vec())
}

fn open() -> Device {
    Device::open(default_device().unwrap()).unwrap()
}

#[test]
fn uploads_launches_and_downloads_in_order() {
    let device = open();
    let mut kernel = device.build("scale", SCALE).unwrap().kernel("scale").unwrap();
    let buffer = device.allocate(16).unwrap();
    device.write(&buffer, 0, floats(&[1.0, 2.0, 3.0, 4.0])).unwrap();
    let args = [Arg::Buffer(&buffer), Arg::Bytes(bytemuck::bytes_of(&3f32)), Arg::Local(4)];
    device
        .launch(
            &mut kernel,
            &args,
            &Dispatch { global: [4, 1, 1], local: [1, 1, 1], label: "scale", work: 4.0, is_divisible: true },
        )
        .unwrap();
    device.write(&buffer, 12, floats(&[-1.0])).unwrap();
    let (mut head, mut tail) = ([0f32; 1], [0f32; 3]);
    let (head_bytes, tail_bytes) = (bytemuck::cast_slice_mut(&mut head), bytemuck::cast_slice_mut(&mut tail));
    device.read(&mut [(&buffer, 0, head_bytes), (&buffer, 4, tail_bytes), (&buffer, 0, &mut [])]).unwrap();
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

#[test]
fn idle_memory_stays_bounded_over_changing_sizes() {
    let device = open();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let bytes = random.usize(1..32 << 20);
        let capacity = device.allocate(bytes).unwrap().capacity();
        assert!(capacity >= bytes && capacity <= bytes + bytes / 8 + 256, "{capacity} for {bytes}");
        assert!(device.memory().pooled <= if device.info().integrated { 64 << 20 } else { 1 << 30 });
    }
    device.empty_pool();
    assert_eq!((device.memory().in_use, device.memory().pooled), (0, 0));
}

#[test]
fn more_uploads_than_are_followed_at_once_all_arrive() {
    let device = open();
    let expected: Vec<f32> = (0..3000).map(|index| index as f32).collect();
    let buffer = device.allocate(size_of_val(expected.as_slice())).unwrap();
    for (index, &value) in expected.iter().enumerate() {
        device.write(&buffer, 4 * index, floats(&[value])).unwrap();
    }
    let mut values = vec![0f32; expected.len()];
    device.read(&mut [(&buffer, 0, bytemuck::cast_slice_mut(&mut values))]).unwrap();
    assert_eq!(values, expected);
}

#[test]
fn parts_of_slabs_keep_their_own_values_and_give_the_slabs_back() {
    let (device, mut random) = (open(), fastrand::Rng::with_seed(1));
    let mut live: Vec<(Buffer, Vec<u8>)> = Vec::new();
    for round in 0..300 {
        let values = vec![round as u8; 4 << random.usize(..18)];
        let buffer = device.allocate_in_slab(values.len()).unwrap();
        device.write(&buffer, 0, Box::new(values.clone())).unwrap();
        live.push((buffer, values));
        if random.bool() {
            live.swap_remove(random.usize(..live.len()));
        }
        if round % 50 == 0 {
            device.empty_pool();
        }
    }
    assert!(live.iter().any(|(buffer, _)| buffer.start() > 0));
    for (buffer, values) in live {
        let mut found = vec![0; values.len()];
        device.read(&mut [(&buffer, 0, &mut found)]).unwrap();
        assert!(found == values);
    }
    device.empty_pool();
    assert_eq!((device.memory().in_use, device.memory().pooled), (0, 0));
}
