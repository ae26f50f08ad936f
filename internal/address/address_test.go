package address

import (
	"strings"
	"testing"
)

func TestAnyGivesOneSpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		"+8613800000000":  {"138 0000 0000", "13800000000", "+86 138-0000-0000", "008613800000000", "１３８００００００００", " +8613800000000 "},
		"+14155552671":    {"+1 (415) 555-2671", "\u202d+1 (415) 555\u20112671\u202c", "tel:+1-415-555-2671"},
		"+8613800000001":  {"138\u20130000\u22120001", "138\u202f0000\u00a00001", "\ufeff13800000001"},
		"bob@example.com": {"bob@example.com\u200b", "\u200ebob@exam\u00adple.com", "mailto:Bob@example.com"},
		"a\u2013b":        {"a\u2013b"},
		"ada@example.com": {"Ada@Example.COM", " ada＠example.com", "ada@example。com", "ada@example｡com", "Ada <ada@example.com>"},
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

func TestTyposAreToldFromIDs(t *testing.T) {
	for cause, texts := range map[string][]string{
		"not an email address": {"user@example,com", "user@example，com", "user@example、com", "user@example.com.", "user@", "a@@b.c", "a b@c.d", "a@b.c;d@e.f"},
		"not a phone number": {
			"+86138", "+86 138 0000 O000", "+999 1234 5678", "138 0000 000", "１３８ ００００ ０００", "138-0000-000", "(415) 555-267",
			"1-415-555-2671", "13800000000,13900000000",
		},
		"a spreadsheet has rewritten": {"1.38E+10", "13,800,000,000"},
	} {
		for _, text := range texts {
			if err := CheckTypo(text, "CN"); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%q gives %v, want %s", text, err, cause)
			}
		}
	}
	for _, text := range []string{
		"138 0000 0000", "+1 (415) 555-2671", "Ada <ada@example.com>", "mailto:ada@example.com", "用户@例子.中国", "a@col·legi.cat",
		"42", "1.0", "1380000000", "2024-0001-0001", "192.168.100.200", "u-1234567890", "Ann Lee", "team/7", "ann@corp", "@ann", "@ann:example.org",
		"tenant:ann@example.com", "+x9Kq2LmZ0a==", "123e4567-e89b-12d3-a456-426614174000",
	} {
		if err := CheckTypo(text, "CN"); err != nil {
			t.Errorf("%q is refused: %v", text, err)
		}
	}
}
