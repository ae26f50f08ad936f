package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	diskSize = 64 << 20
	// outage is how long the node must keep refusing.
	outage = countLag + 2*time.Second
)

// diskTrial fills the disk under one SQLite node, and then frees it.
func (s *soak) diskTrial(ctx context.Context) (err error) {
	disk := filepath.Join(s.dir, "disk")
	if err := os.Mkdir(disk, 0o700); err != nil {
		return err
	}
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, fmt.Sprint("mode=0700,size=", diskSize)); err != nil {
		fmt.Printf("A full disk: skipped, because it needs to mount a tmpfs: %v\n", err)
		return nil
	}
	t := s.newTrial(0)
	defer func() { err = errors.Join(err, t.close(), syscall.Unmount(disk, 0)) }()
	t.nodes = []*node{s.newNode("sqlite", filepath.Join(disk, "baton.db"), s.broker.URL(s.broker.Addr))}
	if err := t.begin(ctx); err != nil {
		return err
	}
	posts := t.stream(1, true)
	fresh, repeats := posts.batch(500)
	if err := t.send(ctx, t.api(0), fresh, repeats); err != nil {
		return err
	}

	log.Print("filling the disk")
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, diskSize), 0o600); !errors.Is(err, syscall.ENOSPC) {
		return errors.Join(errors.New("the disk did not fill"), err)
	}
	refused, err := t.exhaust(ctx, posts)
	if err != nil {
		return err
	}
	if err := t.expectOutage(ctx, refused); err != nil {
		return fmt.Errorf("on a full disk: %w", err)
	}

	log.Print("freeing the disk")
	if err := os.Remove(ballast); err != nil {
		return err
	}
	fresh, repeats = posts.batch(500)
	if err := t.send(ctx, t.api(0), append(refused, fresh...), repeats); err != nil {
		return err
	}
	return t.judge(ctx, "A full disk, with 503 and no acknowledgement meanwhile")
}

// once is a sender that makes a single attempt.
type once struct{ *node }

func (n once) deliver(ctx context.Context, events []event) error {
	return n.request(ctx, http.MethodPost, "/api/v1/events", encode(events), nil)
}

// exhaust uses up the room left inside the database's files, and returns the event that found none.
func (t *trial) exhaust(ctx context.Context, posts *stream) ([]event, error) {
	for {
		events := []event{posts.starter("note", "", "")}
		if err := t.send(ctx, once{t.nodes[0]}, events, nil); statusOf(err) == http.StatusServiceUnavailable {
			return events, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// expectOutage checks that the node accepts nothing, by HTTP or from the broker.
func (t *trial) expectOutage(ctx context.Context, refused []event) error {
	p := t.publisher()
	defer p.close()
	messages, _ := t.stream(2, false).batch(200)
	if err := t.send(ctx, p, messages, nil); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < outage; {
		if err := (once{t.nodes[0]}).deliver(ctx, refused); statusOf(err) != http.StatusServiceUnavailable {
			return errors.Join(errors.New("an event was not answered with 503"), err)
		}
		if err := sleep(ctx, outage/10); err != nil {
			return err
		}
	}
	left, err := t.unacknowledged()
	if err == nil && left != len(messages) {
		return fmt.Errorf("%d messages were acknowledged", len(messages)-left)
	}
	return err
}
