package address

import "testing"

func TestAnyGivesOneSpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		"+8613800000000":  {"138 0000 0000", "13800000000", "+86 138-0000-0000", "008613800000000", "１３８００００００００", " +8613800000000 "},
		"+14155552671":    {"+1 (415) 555-2671", "\u202d+1 (415) 555\u20112671\u202c", "tel:+1-415-555-2671"},
		"+8613800000001":  {"138\u20130000\u22120001", "138\u202f0000\u00a00001", "\ufeff13800000001"},
		"bob@example.com": {"bob@example.com\u200b", "\u200ebob@exam\u00adple.com", "mailto:Bob@example.com"},
		"a\u2013b":        {"a\u2013b"},
		"ada@example.com": {"Ada@Example.COM", " ada＠example.com", "Ada <ada@example.com>"},
		"42":              {"42"},
		"User13800000000": {"User13800000000"},
	} {
		for _, text := range spellings {
			if got := Any(text, "CN"); got != want {
				t.Errorf("%q is %q, want %q", text, got, want)
			}
		}
	}
}

func TestWhatIsNoAddressIsRefused(t *testing.T) {
	for _, text := range []string{"", "12345", "1380000000", "138 0000 0000 x1", "+1", "13800000000,13900000000"} {
		if got, err := Phone(text, "CN"); err == nil {
			t.Errorf("%q is the number %s", text, got)
		}
	}
	for _, text := range []string{"", "ada", "a@b.c, d@e.f", "a@b.c\r\nBcc: d@e.f"} {
		if got, err := Email(text); err == nil {
			t.Errorf("%q is the address %s", text, got)
		}
	}
	if CheckRegion("cn") != nil || CheckRegion("China") == nil {
		t.Error("regions are two-letter codes in either case")
	}
}

func TestOneTextIsAnotherNumberInAnotherRegion(t *testing.T) {
	for range 2 {
		if gb, cn := Any("020 7946 0018", "GB"), Any("020 7946 0018", "CN"); gb != "+442079460018" || cn == gb {
			t.Errorf("it is %s in GB and %s in CN", gb, cn)
		}
	}
}
