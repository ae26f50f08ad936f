package testenv

import (
	"net"
	"sync"
	"testing"
)

// TCPProxy stands in front of a server so that a test can break the way to it.
type TCPProxy struct {
	listener net.Listener
	target   string
	workers  sync.WaitGroup

	mu            sync.Mutex
	conns         map[net.Conn]struct{}
	down, stalled bool
}

// Proxy forwards a loopback port to addr until the test ends.
func Proxy(t testing.TB, addr string) *TCPProxy {
	t.Helper()
	p, err := NewProxy(addr)
	if err != nil {
		t.Fatalf("listen for a proxy: %v", err)
	}
	t.Cleanup(p.Close)
	return p
}

// NewProxy forwards a loopback port to addr until Close.
func NewProxy(addr string) (*TCPProxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &TCPProxy{listener: listener, target: addr, conns: map[net.Conn]struct{}{}}
	p.workers.Go(p.accept)
	return p, nil
}

// Close ends the proxy and its connections.
func (p *TCPProxy) Close() {
	_ = p.listener.Close()
	p.Down()
	p.workers.Wait()
}

// Addr is the host and port to connect to.
func (p *TCPProxy) Addr() string { return p.listener.Addr().String() }

// Cut closes the open connections. New ones are still forwarded.
func (p *TCPProxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Down closes the open connections, and each new one until Up.
func (p *TCPProxy) Down() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = true
	p.cut()
}

// Stall keeps connections open and drops all that they carry until Up, as
// when a host vanishes without a word.
func (p *TCPProxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stalled = true
}

// Up ends Down or Stall. Stalled connections have lost data, so they are closed.
func (p *TCPProxy) Up() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stalled {
		p.cut()
	}
	p.down, p.stalled = false, false
}

func (p *TCPProxy) cut() {
	for conn := range p.conns {
		_ = conn.Close()
	}
	clear(p.conns)
}

func (p *TCPProxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.workers.Go(func() { p.serve(client) })
	}
}

func (p *TCPProxy) serve(client net.Conn) {
	defer p.drop(client)
	if !p.admit(client) {
		return
	}
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	defer p.drop(server)
	if p.admit(server) {
		p.workers.Go(func() { p.forward(server, client) })
		p.forward(client, server)
	}
}

// forward copies until either side fails, and then closes the receiving one.
func (p *TCPProxy) forward(to, from net.Conn) {
	defer p.drop(to)
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		if n > 0 && !p.isStalled() {
			if _, err := to.Write(buffer[:n]); err != nil {
				return
			}
		}
		if err != nil {
			return
		}
	}
}

func (p *TCPProxy) isStalled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stalled
}

func (p *TCPProxy) admit(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[conn] = struct{}{}
	return !p.down
}

func (p *TCPProxy) drop(conn net.Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, conn)
	_ = conn.Close()
}
