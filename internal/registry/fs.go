package registry

import (
	"io/fs"

	"baton.example/baton/internal/spec"
)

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
