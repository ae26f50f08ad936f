package expr

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestStringsThatSpellTimesAreOrderedByTime(t *testing.T) {
	const three = `["2027-01-04T03:00:00Z", "2027-01-04T10:00:00+08:00", "2027-01-04T01:00:00-05:00"]`
	checkResults(t, map[string]string{
		`"2027-01-04T10:00:00+08:00" < "2027-01-04T03:00:00Z"`:                                         "true",
		`"2027-01-04T10:00:00+08:00" > "2027-01-04T09:00:00+01:00"`:                                    "false",
		`"2027-01-04T03:00:00.5Z" > "2027-01-04T03:00:00Z"`:                                            "true",
		`"2027-01-04 10:00" > "2027-01-04T09:00"`:                                                      "true",
		`"2027/9/30" < "2027/10/1"`:                                                                    "true",
		`"2027-01-04T03:00:00Z" < "2027-01-04T03:00:01Z"`:                                              "true",
		`let a = "2027-01-04T08:00:00+08:00"; let b = "2027-01-04T00:00:00Z"; [a <= b, a > b, a == b]`: "[true,false,false]",
		`map(sort(` + three + `), #[11:13])`:                                                           `["10","03","01"]`,
		`map(sortBy(` + three + `, #, "desc"), #[11:13])`:                                              `["01","03","10"]`,
		`[min(` + three + `)[11:13], max(` + three + `)[11:13]]`:                                       `["10","01"]`,
		`len(sort(map(1..20000, (now + duration("1h") * (# * 7 % 999)).Format("2006-01-02 15:04"))))`:  "20000",

		`"2027-01-04T03:00:00Z" < "2027-01-04 10:00:00"`:     `!"2027-01-04 10:00:00" has no time zone`,
		`"2027-01-04" <= event.time`:                         `!"2027-01-04" has no time zone`,
		`"2027-01-04 10:00:00 CST" < "2027-01-04T03:00:00Z"`: `!"2027-01-04 10:00:00 CST" is not a time`,

		`["" < event.time, "never" > event.time, "2027-01-04" == event.time]`:    "[true,true,false]",
		`["2027-1-9-a" < "2027-1-10-a", "2027-1-9 9:00 a" < "2027-1-10 9:00 a"]`: "[false,false]",
	})
}

func TestAListHasOneOrder(t *testing.T) {
	const hours = `let t = map(1..2000, (now + duration("1h") * (# * 7 % 2000)).Format("Mon, 02 Jan 2006 15:04:05 GMT")); `
	checkResults(t, map[string]string{
		hours + `map([sort(t)[0], sortBy(t, #)[-1], min(t), max(t)], (date(#) - now).Hours())`: "[0,1999,0,1999]",

		`sort(["2027-1-10", "2027-1-9"])`:                 `["2027-1-9","2027-1-10"]`,
		`sort(["2027-1-10", "2027-1-9", "2027-1-5x"])`:    `["2027-1-10","2027-1-5x","2027-1-9"]`,
		`sort(["2027-1-5x", "2027-1-9", "2027-1-10"])`:    `["2027-1-10","2027-1-5x","2027-1-9"]`,
		`max("2027-1-9", "2027-1-10", "")`:                `"2027-1-9"`,
		`sort(["2027-01-04", "2027-01-05x", event.time])`: "!has no time zone",
		`min(event.time, "", "2027-01-04 10:00 CST")`:     "!is not a time",
		`sort(["b", 1, "a"])`:                             "!cannot compare",
	})
}

func TestATimeAndWhatIsNoTimeAreOrderedAsText(t *testing.T) {
	checkResults(t, map[string]string{
		`"0000-00-00 00:00:00" < event.time`:           "true",
		`"2027-02-30" > event.time`:                    "true",
		`"2027-01-04T11:00:00Z#42" > event.time`:       "true",
		`"2027-01-04T11:00:00Zabc" > event.time`:       "true",
		`"2027-01-04 11:00 delivered" > event.time`:    "true",
		`"Mon, 04 Jan 2027 11:00:00 EST" > event.time`: "!is not a time",
		`"2027-01-04 11:00 GMT+8" > event.time`:        "!is not a time",
	})
}

// checkResults takes expressions, each with its JSON or "!" and a part of its error.
func checkResults(t *testing.T, results map[string]string) {
	t.Helper()
	for source, want := range results {
		v, err := evaluate(source, testEnv())
		check(t, source, string(Encode(v)), err, want)
	}
}

func TestEverySpellingThatDateReadsIsOrdered(t *testing.T) {
	early, late := time.Date(2027, 9, 30, 9, 0, 0, 0, time.UTC), time.Date(2027, 10, 1, 8, 0, 0, 0, time.UTC)
	for _, layout := range localLayouts {
		suffixes, other := []string{""}, "2006-01-02 15:04"
		if strings.Contains(layout, "15") {
			suffixes = append(suffixes, zoneLayouts...)
		}
		for _, suffix := range suffixes {
			for _, source := range []string{
				fmt.Sprintf("%q < %q", early.Format(layout+suffix), late.Format(layout+suffix)),
				fmt.Sprintf("%q < %q", early.Format(layout+suffix), late.Format(other+suffix)),
				fmt.Sprintf("%q < %q", early.Format(other+suffix), late.Format(layout+suffix)),
			} {
				v, err := evaluate(source, testEnv())
				check(t, source, v, err, "true")
			}
		}
	}
}

func TestOrderingTextAllocatesNothing(t *testing.T) {
	for _, pair := range [][2]any{
		{"apple", "banana split"}, {"202701040000001", "2027010400000002"}, {"2027-01-04-7", "2027-01-04-81"},
		{"", "2027-01-04T10:00:00+08:00"}, {"2027-01-04 09:00:00+08:00", "2027-01-04 10:00:00+08:00"},
	} {
		f := newFrame(nil)
		n := testing.AllocsPerRun(10, func() { f.left = budget; _, _ = f.compare(pair[0], pair[1]) })
		if parsing := budget - f.left - cost(pair[0]) - cost(pair[1]); n > 0 || parsing > 0 {
			t.Errorf("%q: %v allocations and %d steps of parsing", pair, n, parsing)
		}
	}
}
