package compile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"baton.example/baton/internal/compile"
)

func schedule(cron, zone string) func(time.Time) time.Time {
	return must(compile.Sources(fmt.Sprintf("%son: {cron: %q, zone: %s}", head, cron, zone))).Flows["f"].Crons[0].Next
}

func TestCron(t *testing.T) {
	const layout = "2006-01-02T15:04"
	for _, c := range []struct{ cron, zone, times string }{ // in UTC: a start, then the ticks
		{"30 2 * * *", "America/New_York", "2027-03-13T00:00 2027-03-13T07:30 2027-03-14T07:00 2027-03-15T06:30"},
		{"30 1 * * *", "America/New_York", "2027-11-06T00:00 2027-11-06T05:30 2027-11-07T05:30 2027-11-08T06:30"},
		{"30 1 * * *", "America/New_York", "2027-11-07T06:10 2027-11-08T06:30"},
		{"30 * * * *", "America/New_York", "2027-11-07T05:00 2027-11-07T05:30 2027-11-07T06:30 2027-11-07T07:30"},
		{"30 * * * *", "America/New_York", "2027-03-14T06:00 2027-03-14T06:30 2027-03-14T07:30"},
		{"0 0 13 * FRI", "UTC", "2027-01-02T00:00 2027-01-08T00:00 2027-01-13T00:00 2027-01-15T00:00"},
		{"0 0 29 2 *", "Europe/Berlin", "2096-03-01T00:00 2104-02-28T23:00"},
		{"0 0 L * *", "Asia/Shanghai", "2028-01-02T00:00 2028-01-30T16:00 2028-02-28T16:00 2028-03-30T16:00 2028-04-29T16:00"},
		{"0 0 15,L-1 * ?", "UTC", "2027-02-01T00:00 2027-02-15T00:00 2027-02-27T00:00 2027-03-15T00:00"},
		{"@daily", "Asia/Shanghai", "2027-01-02T00:00 2027-01-02T16:00"},
		{"0 */20 * * * *", "UTC", "2027-01-02T00:00 2027-01-02T00:20"},
		{"@every 5m", "UTC", "2027-01-02T00:01 2027-01-02T00:05 2027-01-02T00:10"},
	} {
		next, times := schedule(c.cron, c.zone), strings.Fields(c.times)
		for i, want := range times[1:] {
			if got := next(must(time.Parse(layout, times[i]))).UTC().Format(layout); got != want {
				t.Errorf("%s in %s after %s: got %s, want %s", c.cron, c.zone, times[i], got, want)
			}
		}
	}
}

func TestDailyCronTicksOnceEachDay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"America/New_York", "America/Havana", "Europe/London", "Australia/Lord_Howe", "America/Santiago"}).Draw(t, "zone")
		zone := must(time.LoadLocation(name))
		next := schedule(fmt.Sprintf("%d %d * * *", rapid.IntRange(0, 59).Draw(t, "minute"), rapid.SampledFrom([]int{0, 1, 2, 3, 23}).Draw(t, "hour")), name)
		year := rapid.IntRange(2027, 2050).Draw(t, "year")
		at := time.Date(year, 1, 1, 0, 0, 0, -1, zone)
		for day := 1; day <= 400; day++ {
			at = next(at)
			if got, want := at.In(zone).Format(time.DateOnly), time.Date(year, 1, day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly); got != want {
				t.Fatalf("the tick of %s came at %s", want, at.In(zone))
			}
		}
	})
}

func TestEveryTakesNoZone(t *testing.T) {
	refusedOnlyAtASave(t, []problem{{"cron", "whatever the zone", head + "on: {cron: '@every 24h', zone: §Asia/Shanghai}"}})
}
