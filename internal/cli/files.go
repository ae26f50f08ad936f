package cli

import (
	"fmt"
	"io"
	"os"

	"baton.example/baton/internal/api"
	"baton.example/baton/internal/registry"
	"baton.example/baton/internal/spec"
)

// filesAt reads the definitions at some paths.
func (a *app) filesAt(paths []string) ([]spec.File, error) {
	var all []spec.File
	for _, path := range paths {
		files, err := a.definitionFiles(path)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
		}
		all = append(all, files...)
	}
	return all, nil
}

func (a *app) definitionFiles(path string) ([]spec.File, error) {
	if path == "-" {
		text, err := io.ReadAll(a.In)
		return []spec.File{{Name: "stdin", Text: text}}, err
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return registry.ReadDir(path)
	}
	text, err := os.ReadFile(path)
	return []spec.File{{Name: path, Text: text}}, err
}

// upload returns a request that carries definition files.
func upload(method, path string, files []spec.File) request {
	contentType, body := api.Upload(files)
	return request{method: method, path: path, contentType: contentType, body: body}
}
