// Package web holds the built console, which is committed so that "go install" is enough.
package web

import (
	"embed"
	"io/fs"
)

//go:embed dist
var built embed.FS

// Files returns index.html and the assets that it loads.
func Files() fs.FS {
	files, _ := fs.Sub(built, "dist") // The name is valid.
	return files
}
