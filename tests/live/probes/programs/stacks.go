// Stacks that grow within probed calls, goroutines that change threads, and a panic.
package main

import (
	"fmt"
	"sync"
	"time"
)

type Worker struct{ pause time.Duration }

//go:noinline
func grow(n int) int {
	var ballast [256]int
	ballast[n%256] = n
	if n == 0 {
		return 0
	}
	return grow(n-1) + 1 + ballast[(n+1)%256]
}

//go:noinline
func (w *Worker) Run(id int) int {
	time.Sleep(w.pause)
	return grow(99) + id
}

//go:noinline
func survive(n int) (result int) {
	defer func() {
		if recover() != nil {
			result = -1
		}
	}()
	return 10 / n
}

func main() {
	var group sync.WaitGroup
	results := make([]int, 8)
	for id := range results {
		group.Add(1)
		go func(id int) {
			defer group.Done()
			results[id] = (&Worker{20 * time.Millisecond}).Run(id)
		}(id)
	}
	group.Wait()
	fmt.Println(results, survive(2), survive(0))
}
