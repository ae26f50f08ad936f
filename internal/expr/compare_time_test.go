package expr

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestStringsThatSpellTimesAreOrderedByTime(t *testing.T) {
	const three = `["2027-01-04T03:00:00Z", "2027-01-04T10:00:00+08:00", "2027-01-04T01:00:00-05:00"]`
	for source, want := range map[string]string{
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
	} {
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
	for _, pair := range [][2]string{
		{"apple", "banana split"}, {"202701040000001", "2027010400000002"}, {"2027-01-04-7", "2027-01-04-81"},
		{"", "2027-01-04T10:00:00+08:00"}, {"2027-01-04 09:00:00+08:00", "2027-01-04 10:00:00+08:00"},
	} {
		f := newFrame(nil)
		if n := testing.AllocsPerRun(10, func() { _, _ = f.orderStrings(pair[0], pair[1]) }); n > 0 || f.left != budget {
			t.Errorf("%q: %v allocations and %d steps of parsing", pair, n, budget-f.left)
		}
	}
}
