// latent.c in Rust, with its own declarations of the little that it calls.
use std::ffi::CStr;
use std::mem::size_of_val;
use std::os::raw::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};

const FLOAT32: c_int = 0;
const INT64: c_int = 15;
const MATH_GPU: c_int = 0;

#[repr(C)]
struct Layout(c_int, c_int, *const i64, *const i64); // dtype, dims, shape, strides
#[repr(C)]
struct Tensor(*mut c_void, usize, Layout); // data, size, layout
#[repr(C)]
struct Distribution(*const c_char, usize, [u64; 4]);
type Backend = *const c_void;
type Generator = *mut c_void;

#[link(name = "shardrand")]
extern "C" {
    fn shardrand_last_error() -> *const c_char;
    fn shardrand_generator_new(
        gpu: *const u8,
        torch: *const u8,
        math: c_int,
        seed: u64,
        result: &mut Generator,
    ) -> c_int;
    fn shardrand_generator_new_host(
        cpu: *const u8,
        torch: *const u8,
        seed: u64,
        result: &mut Generator,
    ) -> c_int;
    fn shardrand_generator_free(generator: Generator);
    fn shardrand_normal(mean: f64, std: f64) -> Distribution;
    fn shardrand_fill(on: Backend, from: Generator, what: Distribution, out: &Tensor) -> c_int;
    fn shardrand_multinomial(
        on: Backend,
        from: Generator,
        weights: &Tensor,
        out: &Tensor,
        replacement: bool,
        deterministic: bool,
    ) -> c_int;
}

fn tensor<T>(data: &mut [T], dtype: c_int, shape: &[i64]) -> Tensor {
    let layout = Layout(dtype, shape.len() as c_int, shape.as_ptr(), null());
    let size = size_of_val(data);
    Tensor(data.as_mut_ptr().cast(), size, layout)
}

fn check(status: c_int) -> Result<(), String> {
    if status == 0 {
        return Ok(());
    }
    let message = unsafe { CStr::from_ptr(shardrand_last_error()) };
    Err(message.to_string_lossy().into())
}

fn randn(generator: Generator, shape: &[i64]) -> Result<Vec<f32>, String> {
    let mut values = vec![0.0; shape.iter().product::<i64>() as usize];
    let out = tensor(&mut values, FLOAT32, shape);
    check(unsafe { shardrand_fill(null(), generator, shardrand_normal(0.0, 1.0), &out) })?;
    Ok(values)
}

fn sample(generator: Generator, p: &mut [f32]) -> Result<i64, String> {
    let (vocabulary, one, mut token) = ([p.len() as i64], [1], [0]);
    let weights = tensor(p, FLOAT32, &vocabulary);
    let out = tensor(&mut token, INT64, &one);
    check(unsafe { shardrand_multinomial(null(), generator, &weights, &out, false, false) })?;
    Ok(token[0])
}

fn main() -> Result<(), String> {
    let (mut cpu, mut gpu) = (null_mut(), null_mut());
    let (x86, rtx) = (b"x86\0".as_ptr(), b"rtx-4090\0".as_ptr());
    check(unsafe { shardrand_generator_new_host(x86, null(), 42, &mut cpu) })?;
    check(unsafe { shardrand_generator_new(rtx, null(), MATH_GPU, 42, &mut gpu) })?;

    for (name, generator) in [("cpu", cpu), ("gpu", gpu)] {
        let latent = randn(generator, &[1, 4, 64, 64])?;
        println!("{} {:.4} {:.4}", name, latent[0], latent[1]);
    }
    println!("token {}", sample(gpu, &mut [0.0, 0.2, 0.3, 0.5])?);

    unsafe {
        shardrand_generator_free(cpu);
        shardrand_generator_free(gpu);
    }
    Ok(())
}
