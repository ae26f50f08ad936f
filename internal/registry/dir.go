package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"baton.example/baton/internal/spec"
)

// dirAuthor is who the versions from a directory are saved by.
const dirAuthor = "directory"

// ReadDir returns the definition files in a directory and below it.
func ReadDir(dir string) ([]spec.File, error) {
	t, err := readTree(dir)
	return t.files, err
}

// LoadDir saves a directory's documents, all or none, as an admin. It passes over
// those that the directory has given before, so it overwrites no later save and
// undoes no delete; and it deletes nothing.
func (r *Registry) LoadDir(ctx context.Context, dir string) error {
	t, err := readTree(dir)
	if err == nil {
		err = r.saveDir(ctx, t.files)
	}
	if r.dirErr.Store(&err); err == nil {
		r.loaded.Store(new(t.digest()))
		r.logDrift(dir)
	}
	if errors.Is(err, ErrUnderCanary) {
		return nil // It is no mistake, and must not keep a node from starting. WatchDir tries again.
	}
	return err
}

// DirError returns why the directory, as it last was, is not in force, or nil.
func (r *Registry) DirError() error {
	if err := r.dirErr.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *Registry) logDrift(dir string) {
	for _, line := range r.DirDrift() {
		r.logger.Warn("the directory is not what is in force", "dir", dir, "detail", line)
	}
}

func (r *Registry) saveDir(ctx context.Context, files []spec.File) (err error) {
	defer func() { // An edit must not end the server, whatever it finds in the compiler.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Baton: %v\n%s", cause, debug.Stack())
		}
	}()
	_, _, err = r.commit(ctx, func(s *state) (*Change, error) {
		// At a restart or an edit nearly all are in force, and reading them is most of the cost.
		known := s.sources()
		change, err := r.planDir(ctx, s, files, known)
		if _, refused := errors.AsType[spec.Problems](err); refused && len(known) > 0 {
			return r.planDir(ctx, s, files, nil) // so that a problem in one of them cites its file
		}
		return change, err
	})
	if err != nil {
		return err
	}
	return r.Refresh(ctx) // another node may have saved these files between our two reads
}

func (r *Registry) planDir(ctx context.Context, s *state, files []spec.File, known map[string]spec.Known) (*Change, error) {
	docs, _, err := r.parse(files, known)
	if err != nil {
		return nil, err
	}
	given, err := r.store.DirHashes(ctx)
	if err != nil {
		return nil, err
	}
	listed, edited := &listing{make(map[Ref]string, len(docs)), given}, map[Ref]string{}
	var offered []*spec.Document
	for _, doc := range docs {
		ref := refOf(doc)
		if listed.files[ref] = doc.Hash; given[ref] != doc.Hash {
			edited[ref] = doc.Hash
		}
		switch {
		case doc.Body == nil: // It is in force, and was not read.
		case s.canary.holds(ref) && s.trial.has(doc): // The file has caught up with the canary, which goes on.
		case given[ref] != doc.Hash, s.has(doc): // One that is in force changes nothing, but lends its file's positions to problems.
			offered = append(offered, doc)
		}
	}
	r.listed.Store(listed)
	if err := s.checkRenames(offered, s.leftBehind(listed)); err != nil {
		return nil, err
	}
	change, err := r.plan(ctx, s, offered, SaveRequest{By: dirAuthor, Admin: true, Force: true, spendsDocs: true})
	if problems, refused := errors.AsType[spec.Problems](err); refused {
		err = s.explainDrift(problems, listed)
	} else if errors.Is(err, ErrUnderCanary) {
		err = fmt.Errorf("%w; a promotion then applies the edit of its file, and an abort passes over it", err)
	} else if err == nil {
		change.DirHashes = edited
	}
	return change, err
}

// tree is what one reading of a directory found.
type tree struct {
	files []spec.File
	// dirs holds the real path of each directory that has a part in it.
	dirs map[string]bool
	// visited holds real paths too, against loops of links and a file linked twice.
	visited map[string]bool
}

func readTree(dir string) (tree, error) {
	t := tree{dirs: map[string]bool{}, visited: map[string]bool{}}
	if err := t.walk(dir, true); err != nil {
		return t, fmt.Errorf("reading definitions: %w", err)
	}
	return t, nil
}

// walk follows symbolic links, which is how Kubernetes presents a ConfigMap.
func (t *tree) walk(path string, root bool) error {
	wanted := root || isDefinition(path)
	info, err := os.Stat(path)
	if err != nil && wanted {
		return err
	}
	if err != nil || !info.IsDir() && (!wanted || !info.Mode().IsRegular()) {
		return nil
	}
	actual, err := filepath.EvalSymlinks(path)
	if err != nil || t.visited[actual] {
		return err
	}
	t.visited[actual] = true
	if !info.IsDir() {
		t.dirs[filepath.Dir(actual)] = true
		text, err := os.ReadFile(actual)
		t.files = append(t.files, spec.File{Name: path, Text: text})
		return err
	}
	t.dirs[actual] = true
	entries, err := os.ReadDir(actual)
	for _, e := range entries {
		if err == nil && !isHidden(e.Name()) {
			err = t.walk(filepath.Join(path, e.Name()), false)
		}
	}
	return err
}

// isHidden knows dot files, and the lock and autosave files of editors. Their
// swap and backup files have other extensions.
func isHidden(name string) bool {
	return strings.IndexAny(name, ".#~") == 0 || name == "lost+found"
}

func isDefinition(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

func (t *tree) digest() string {
	h := sha256.New()
	for _, f := range t.files {
		fmt.Fprintf(h, "%q %d %s", f.Name, len(f.Text), f.Text)
	}
	return string(h.Sum(nil))
}

// ReadFS returns the definition files in a file system.
func ReadFS(fsys fs.FS) (files []spec.File, err error) {
	err = fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != "." && isHidden(entry.Name())
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err != nil || hidden || entry.IsDir() || !isDefinition(path):
			return err
		}
		text, err := fs.ReadFile(fsys, path)
		files = append(files, spec.File{Name: path, Text: text})
		return err
	})
	return files, err
}
