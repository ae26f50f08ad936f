package expr

import (
	"cmp"
	"strings"
	"testing"
)

func TestStringsThatSpellNumbersAreOrderedByValue(t *testing.T) {
	long := strings.Repeat("9", 2000)
	rising := [][]string{
		{"-" + long}, {"-10"}, {"-9.5", "-09.50"}, {"-0.01"}, {"0", "-0", "+0.00", "000"}, {"0.05"}, {"0.5"}, {"0.51"},
		{"7", "007", "+7.0"}, {"99.00"}, {"1000.00"}, {long}, {long + ".01"}, {"1" + long},
	}
	for i, xs := range rising {
		for j, ys := range rising {
			for _, x := range xs {
				for _, y := range ys {
					if got, err := newFrame(nil).compare(x, y); err != nil || got != cmp.Compare(i, j) {
						t.Errorf("%.20s against %.20s: got %d, %v", x, y, got, err)
					}
				}
			}
		}
	}
	checkResults(t, map[string]string{
		`["1000.00" > "99.00", max("9", "10"), min(["9", "10"])]`:                             `[true,"10","9"]`,
		`sortBy(["9", "10", "-1", "9.0"], #, "desc")`:                                         `["10","9","9.0","-1"]`,
		`sort(["9", "10", "1x"])`:                                                             `["10","1x","9"]`,
		`["1.0" == "1.00", "1.0" in ["1"], uniq(["7", "07"])]`:                                `[false,false,["7","07"]]`,
		`filter(["10.", ".95e2", "1e3", "1,000", " 10", "10.0.0", "+-10", "", "-"], # > "9")`: "[]",
	})
}

func TestPlusDoesNotJoinAmounts(t *testing.T) {
	checkResults(t, map[string]string{
		`"9.5" + "100.00"`: "!float(a) + float(b)",
		`"9" + "-0.50"`:    "!join([a, b])",
		`"9.0" + "1"`:      "!numbers in strings",
		`[float("9.5") + float("100.00"), join(["9.5", "100.00"])]`:              `[109.5,"9.5100.00"]`,
		`["2027" + "01", "1" + "." + "5", "9.5" + "%", "$" + "9.5", "9.5" + ""]`: `["202701","1.5","9.5%","$9.5","9.5"]`,
	})
}
