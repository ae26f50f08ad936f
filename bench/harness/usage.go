package harness

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

// Fields of /proc/PID/stat, numbered as in proc(5).
const (
	statParent      = 4
	statUser        = 14
	statSystem      = 15
	statChildUser   = 16
	statChildSystem = 17

	microsPerTick = 10_000
)

// memoryMiB reads a field of /proc/PID/status for each process. For PostgreSQL
// it sums PSS instead, since RSS would count shared buffers once per backend.
func (r *Round) memoryMiB(field string) map[string]float64 {
	usage := map[string]float64{}
	for _, p := range r.processes {
		usage[p.name] = mebibytes(kibField(p.pid, "status", field))
	}
	if r.database != nil {
		var kib int64
		for _, pid := range family(r.database.postmaster) {
			kib += kibField(pid, "smaps_rollup", "Pss:")
		}
		usage["postgres"] = mebibytes(kib)
	}
	return usage
}

// cpuMicros is the CPU time used so far by each process. "other" is the rest of
// the machine (kernel threads, neighbours), and shows a disturbed round.
func (r *Round) cpuMicros() map[string]int64 {
	ticks := map[string]int64{"driver": cpuTicks(os.Getpid())}
	for _, p := range r.processes {
		ticks[p.name] = cpuTicks(p.pid)
	}
	if r.database != nil {
		for _, pid := range family(r.database.postmaster) {
			ticks["postgres"] += cpuTicks(pid)
		}
	}
	usage := map[string]int64{"other": machineBusyTicks() * microsPerTick}
	for name, n := range ticks {
		usage[name] = n * microsPerTick
		usage["other"] -= n * microsPerTick
	}
	return usage
}

func cpuTicks(pid int) (ticks int64) {
	for _, field := range []int{statUser, statSystem, statChildUser, statChildSystem} {
		ticks += statField(pid, field)
	}
	return ticks
}

func machineBusyTicks() int64 {
	stat, _ := os.ReadFile("/proc/stat")
	var user, nice, system, idle, iowait, irq, softirq int64
	_, _ = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &iowait, &irq, &softirq)
	return user + nice + system + irq + softirq
}

// family lists a process and its children.
func family(pid int) []int {
	pids := []int{pid}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if child, err := strconv.Atoi(entry.Name()); err == nil && statField(child, statParent) == int64(pid) {
			pids = append(pids, child)
		}
	}
	return pids
}

// procFile is empty for a process that has exited, so its readings are zero.
func procFile(pid int, name string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return string(text)
}

func statField(pid, field int) int64 {
	stat := procFile(pid, "stat")
	afterName := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(afterName) <= field-3 {
		return 0
	}
	n, _ := strconv.ParseInt(afterName[field-3], 10, 64)
	return n
}

func kibField(pid int, file, field string) (kib int64) {
	_, rest, _ := strings.Cut(procFile(pid, file), "\n"+field)
	_, _ = fmt.Sscan(rest, &kib)
	return kib
}

// mebibytes rounds to one decimal place.
func mebibytes(kib int64) float64 { return math.Round(float64(kib)/102.4) / 10 }
