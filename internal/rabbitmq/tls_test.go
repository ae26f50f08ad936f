package rabbitmq_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// selfSigned returns a PEM file with a key, and a certificate for 127.0.0.1 that is its own authority.
func (r *rig) selfSigned() string {
	public, private, err := ed25519.GenerateKey(nil)
	r.check(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	r.check(err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	r.check(err)
	file := filepath.Join(r.t.TempDir(), "both.pem")
	content := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	r.check(os.WriteFile(file, content, 0o600))
	return file
}

// tlsProxy ends TLS in front of the server, and demands the certificate of file from clients too.
func (r *rig) tlsProxy(file string) (addr string) {
	certificate, err := tls.LoadX509KeyPair(file, file)
	r.check(err)
	clients := x509.NewCertPool()
	clients.AddCert(certificate.Leaf)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients,
	})
	r.check(err)
	r.t.Cleanup(func() { listener.Close() })
	target := r.address().Host
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("tcp", target); err == nil {
				go pipe(server, client)
				go pipe(client, server)
			}
		}
	}()
	return listener.Addr().String()
}

func TestAMQPS(t *testing.T) {
	r := shared(t)
	file := r.selfSigned()
	address := r.address()
	address.Scheme, address.Host = "amqps", r.tlsProxy(file)
	r.save(strings.Replace(usual, "$URL", address.String(), 1))
	r.consume()
	r.failing("certificate") // the system's roots do not know it

	address.RawQuery = url.Values{"cacertfile": {file}, "certfile": {file}, "keyfile": {file}}.Encode()
	r.save(strings.Replace(usual, "$URL", address.String(), 1))
	r.ready()
	r.check(r.publish(t.Context(), "routing_key", "order.paid"))
	r.expectRuns(1)
}
