package api

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"

	"baton.example/baton/internal/spec"
)

// bodyName labels the mistakes in a body that is not multipart.
const bodyName = "body"

// Upload writes definition files as the body of a request.
func Upload(files []spec.File) (contentType string, body []byte) {
	var text bytes.Buffer // Writing to it cannot fail.
	form := multipart.NewWriter(&text)
	for _, file := range files {
		part, _ := form.CreateFormFile("file", file.Name)
		_, _ = part.Write(file.Text)
	}
	_ = form.Close()
	return form.FormDataContentType(), text.Bytes()
}

func (s *Server) readFiles(r *http.Request) ([]spec.File, error) {
	body, err := s.readRequest(r)
	if err != nil {
		return nil, err
	}
	files, err := filesOf(r.Header.Get("Content-Type"), body)
	if err != nil {
		return nil, problemf(http.StatusBadRequest, "the multipart body cannot be read: %v", err)
	}
	return files, nil
}

// filesOf returns the parts of a multipart body under their names, or else the body as one file.
func filesOf(contentType string, body []byte) ([]spec.File, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if mediaType != "multipart/form-data" {
		return []spec.File{{Name: bodyName, Text: body}}, nil
	}
	var files []spec.File
	for form := multipart.NewReader(bytes.NewReader(body), parameters["boundary"]); ; {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a body that was cut short.
			return files, nil
		} else if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		// The name only labels mistakes, so it keeps the directory that FileName would drop.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		files = append(files, spec.File{Name: cmp.Or(disposition["filename"], part.FormName()), Text: text})
	}
}

// runTogether matches a definition on one line that is not in braces.
var runTogether = regexp.MustCompile(`^[^{\[].*name:`)

// hintAtCurl names the usual cause of mistakes in YAML that has come as one line.
func hintAtCurl(err error, files []spec.File) error {
	mistakes, ok := errors.AsType[spec.Problems](err)
	if !ok || len(files) != 1 || files[0].Name != bodyName {
		return err
	}
	if body := bytes.TrimSpace(files[0].Text); bytes.ContainsAny(body, "\r\n") || !runTogether.Match(body) {
		return err
	}
	mistakes = slices.Clone(mistakes)
	mistakes[0].Hint = "the body has no line breaks; curl -d strips them, so use --data-binary @FILE"
	return mistakes
}
