package main

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// setting matches the environment variables that would make Baton run other than as shipped.
var setting = regexp.MustCompile(`^(BATON_\w+|GOGC|GOMEMLIMIT|GOMAXPROCS|GODEBUG)=`)

// environment describes the hardware and the versions.
func (b *benchmark) environment() []string {
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	kib, _ := strconv.ParseUint(strings.TrimSuffix(procValue("/proc/meminfo", "MemTotal"), " kB"), 10, 64)
	notes := []string{
		fmt.Sprintf("Hardware: %d CPUs (%s, %s), shared by load, engine and databases; %s of memory; Linux %s.",
			runtime.NumCPU(), procValue("/proc/cpuinfo", "model name"), runtime.GOARCH, humanize.IBytes(kib<<10), strings.TrimSpace(string(kernel))),
		"Versions: " + strings.Join(b.versions(), ", ") + ".",
	}
	for _, variable := range os.Environ() {
		if match := setting.FindStringSubmatch(variable); match != nil && !strings.HasPrefix(variable, "BATON_TEST_") {
			notes = append(notes, fmt.Sprintf("%s was set, and the servers inherited it.", match[1]))
		}
	}
	return notes
}

func (b *benchmark) versions() (versions []string) {
	if commit, err := exec.Command("git", "-C", b.bin, "describe", "--always", "--dirty").Output(); err == nil {
		versions = append(versions, "Baton "+strings.TrimSpace(string(commit)))
	}
	versions = append(versions, runtime.Version())
	for _, n := range allNeeds {
		if f, sought := b.found[n]; sought && f.err == nil {
			versions = append(versions, n.name+" "+f.version)
		}
	}
	for _, j := range b.jobs {
		info, err := buildinfo.ReadFile(filepath.Join(b.bin, j.peer+"-driver"))
		if err != nil || len(b.results[j]) == 0 {
			continue
		}
		for _, dep := range info.Deps {
			if dep.Path == peers[j.peer].module {
				versions = appendNew(versions, dep.Path+" "+dep.Version)
			}
		}
	}
	return versions
}

// procValue returns the first value under a name in a file of "name: value" lines.
func procValue(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return "unknown"
}
