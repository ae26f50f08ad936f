package rabbitmq

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"baton.example/baton/internal/intake"
)

func TestAFullHandLeavesDeliveriesWithTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, sent, fit = 1 << 20, 100, maxHeldBytes >> 20
		server, socket := net.Pipe()
		inflow, body := newValve(), make([]byte, size)
		held := newHand(inflow)
		go func() {
			defer server.Close()
			for range sent {
				_, _ = server.Write(body)
			}
		}()
		// As in the client, the reader of the socket waits for nobody who takes its deliveries.
		var read atomic.Int32
		go func() {
			for buffer := make([]byte, size); ; time.Sleep(time.Microsecond) {
				if _, err := io.ReadFull(valvedConn{socket, inflow}, buffer); err != nil {
					return
				}
				read.Add(1)
				go held.take(t.Context(), size)
			}
		}()
		expect := func(after time.Duration, want int32) {
			t.Helper()
			if time.Sleep(after); read.Load() != want {
				t.Errorf("%d deliveries were read, want %d", read.Load(), want)
			}
		}
		expect(valvePatience/4, fit+1)
		committed := &arrival{delivery: intake.Delivery{Body: body}}
		held.release([]*arrival{committed, committed, committed})
		expect(valvePatience/4, fit+4)
		expect(valvePatience, sent) // With no commit, the connection must not stay blocked.
	})
}
