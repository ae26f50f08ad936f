package scenario

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// JUnit returns the report as JUnit XML, with a suite for each file.
func (r TestReport) JUnit() ([]byte, error) {
	type failure struct {
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
	type testCase struct {
		Name    string   `xml:"name,attr"`
		Class   string   `xml:"classname,attr"`
		File    string   `xml:"file,attr"`
		Line    int      `xml:"line,attr"`
		Time    string   `xml:"time,attr"`
		Failure *failure `xml:"failure"`
	}
	type suite struct {
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Cases    []testCase `xml:"testcase"`
	}
	var all struct {
		XMLName xml.Name `xml:"testsuites"`
		Suites  []*suite `xml:"testsuite"`
	}
	for i, t := range r.Tests {
		if i == 0 || t.File != r.Tests[i-1].File {
			all.Suites = append(all.Suites, &suite{Name: t.File})
		}
		s, c := all.Suites[len(all.Suites)-1], testCase{t.Name, t.File, t.File, t.Line, fmt.Sprintf("%.3f", t.Seconds), nil}
		if t.Failure != "" {
			first, _, _ := strings.Cut(t.Failure, "\n")
			c.Failure = &failure{first, t.Failure + "\n\n" + strings.Join(t.History, "\n")}
			s.Failures++
		}
		s.Tests, s.Cases = s.Tests+1, append(s.Cases, c)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}
