// Between two stops, it runs calls with and without frames.
package main

import (
	"runtime"
	"syscall"
)

var sink = 3

func init() {
	runtime.LockOSThread()
}

//go:noinline
func leaf() {
	sink = sink * 5 % 64
}

//go:noinline
func outer() {
	leaf()
	sink++
}

func main() {
	pid := syscall.Getpid()
	syscall.Tgkill(pid, pid, syscall.SIGSTOP)
	outer()
	syscall.Tgkill(pid, pid, syscall.SIGSTOP)
}
