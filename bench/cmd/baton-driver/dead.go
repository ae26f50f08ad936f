package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"baton.example/baton/bench/harness"
)

// deadTarget starts N runs of W1 whose target refuses connections, and reads the peak memory.
func deadTarget(ctx context.Context, r *harness.Round) error {
	const hold = 3 * time.Second // Time for retries to come due, and for the lane to look at its backlog.
	port, release, err := closedPort()
	if err != nil {
		return err
	}
	defer release()
	s, err := start(ctx, r, chosenSeed(), strings.ReplaceAll(threeCalls, "SINK", fmt.Sprintf("http://127.0.0.1:%d", port)))
	if err != nil {
		return err
	}
	stop, began := r.StartMeter(), time.Now()
	if err := s.sendOrders(ctx, "order.created", r.N); err != nil {
		return err
	}
	intake := time.Since(began)
	if err := harness.Sleep(ctx, hold); err != nil {
		return err
	}
	stop(r.N, intake)

	// Every event started a run, so all are waiting if none has ended in one of the ways open to it.
	for _, status := range []string{"failed", "succeeded"} {
		err := s.eachRun(ctx, "name=order&status="+status, func(r run) error {
			return fmt.Errorf("run %s should be waiting, but is %s: %s", r.ID, r.Status, r.Reason)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// closedPort binds a loopback port without listening on it, so that it refuses
// connections and no other program can take it.
func closedPort() (port int, release func(), err error) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	release = func() { unix.Close(socket) }
	var bound unix.Sockaddr
	if err = unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err == nil {
		bound, err = unix.Getsockname(socket)
	}
	if err != nil {
		release()
		return 0, nil, err
	}
	return bound.(*unix.SockaddrInet4).Port, release, nil
}
