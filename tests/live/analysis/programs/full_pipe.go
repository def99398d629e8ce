// The worker writes into a pipe whose reader stops to compute.
package main

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

func beNamed(name string) {
	runtime.LockOSThread()
	text := append([]byte(name), 0)
	syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_NAME, uintptr(unsafe.Pointer(&text[0])), 0)
}

//go:noinline
func compact() (sum int) {
	for end := time.Now().Add(300 * time.Millisecond); time.Now().Before(end); {
		for i := 0; i < 100000; i++ {
			sum += i * i
		}
	}
	return
}

//go:noinline
func emit(fd int, records []byte) {
	syscall.Write(fd, records)
}

func main() {
	link := make([]int, 2)
	syscall.Pipe(link)
	go func() {
		beNamed("worker")
		for round := 0; round < 30; round++ {
			syscall.Nanosleep(&syscall.Timespec{Nsec: 5e6}, nil)
			emit(link[1], make([]byte, 32<<10))
		}
		syscall.Close(link[1])
	}()
	beNamed("archiver")
	records := make([]byte, 32<<10)
	for round := 0; ; round++ {
		if size, _ := syscall.Read(link[0], records); size == 0 {
			return
		}
		if round == 12 {
			compact()
		}
	}
}
