package store

import "os"

// The write-ahead log is copied into the file, as far as readers allow, each
// time it has checkpointPages. It can start over only at a moment when nobody
// reads from it, so past maxLogBytes the writer waits for one.
const (
	pageBytes       = 4096
	checkpointPages = 4000
	maxLogBytes     = 32 << 20
	// measureEvery is about how much is written between two looks at the log's size. After a
	// look Linux gives the next write an exact timestamp, which that commit must then sync too.
	measureEvery = 1 << 20
)

// writeAheadLog is what the writer knows of SQLite's log.
type writeAheadLog struct {
	path string
	// limit is the size above which to wait for readers.
	limit int64
	// unmeasured estimates what has been written since the last look.
	unmeasured int
}

// reserve fills the log with zeros up to its usual size, since a sync that has to
// record a new length takes twice as long. The caller holds the lock for writing.
// Errors are dropped: a disk that is nearly full must not keep a server from starting.
func (l *writeAheadLog) reserve() {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil {
		_, _ = file.Write(make([]byte, max(0, checkpointPages*pageBytes-info.Size())))
		_ = file.Sync()
	}
}

// boundLog makes the log start over, before a transaction, if overlapping readers have let it outgrow its limit.
func (s sqliteSession) boundLog(tx *transaction) error {
	log := &s.log
	for step := range tx.all() {
		log.unmeasured += step.rows*pageBytes + step.size
	}
	if log.unmeasured < measureEvery {
		return nil
	}
	log.unmeasured = 0
	info, err := os.Stat(log.path)
	if err != nil {
		return err
	}
	if info.Size() <= maxLogBytes {
		log.limit = maxLogBytes
	}
	if info.Size() <= log.limit {
		return nil
	}
	// If this wait is in vain, another program is reading.
	// It must not hold up every commit.
	log.limit = info.Size() + maxLogBytes
	_, err = s.exec("PRAGMA wal_checkpoint(RESTART)", nil)
	return err
}
