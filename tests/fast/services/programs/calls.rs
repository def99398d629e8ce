// Between two stops, it runs calls whose names are mangled.
extern "C" {
    fn raise(number: i32) -> i32;
}

const SIGSTOP: i32 = 19;

struct Counter(u32);

impl Counter {
    #[inline(never)]
    fn leaf(&mut self) {
        unsafe { std::ptr::write_volatile(&mut self.0, 5) }
    }
}

#[inline(never)]
fn outer() {
    let mut counter = Counter(3);
    counter.leaf();
    counter.leaf();
}

fn main() {
    unsafe { raise(SIGSTOP) };
    outer();
    unsafe { raise(SIGSTOP) };
    std::process::exit(0);
}
