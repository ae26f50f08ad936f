package intake

import (
	"fmt"
	"strings"
	"testing"
)

func TestBlocklistFiles(t *testing.T) {
	const ann = "+8613800000000=no, thanks; ann@example.com="
	for file, want := range map[string]string{
		"138 0000 0000,\"no, thanks\"\n\nAnn@Example.com\n":                                 ann,
		"\ufeffAddress,Reason\r\n8613800000000,\"no, thanks\"\r\n,\r\nann@example.com,\r\n": ann,
		"sep=;\n备注;手机号;姓名\nno, thanks;13800000000;x\n;ann@example.com;y":                    ann,
		"address\treason\n13800000000\tno, thanks\nann@example.com\t":                       ann,
		"\xff\xfeu\x007\x00\r\x00\n\x00":                                                    "u7=",
		"address,reason\nu7,a\n\ufeffaddress,reason\nu8,b":                                  "u7=a; u8=b",
		"u7,email\nu8,phone": "u7=email; u8=phone",
		"1.38E+10\n+86138\nann@\nAnn Lee\nann,13800000000\nu7,a,b\nu8,\xb2\xe2\nu1\ru2\nu9\n": "line 1; line 2; line 3; line 4; line 5; line 6; line 7; line 8; u9=",
		"Export\n```\n,address\n,u7\n,```\n":                                                  "line 1; line 2; u7=; line 5",
		"ann\nbob":                                                                            "ann=; bob=",
		"u7\ru8\r":                                                                            "stop",
		"reason\nfraud":                                                                       "stop",
		"id,phone\n1,13800000000":                                                             "stop",
		"u7\n" + strings.Repeat("u", rowBytes+1):                                              "u7=; stop",

		"1-415-555-2672\n13800000023/13800000024\n010-12345678-801\n138-0000-002": "line 1; line 2; line 3; line 4",
		"2024-001\n123456789012\nu-1234567890\n138-0000-0002":                     "2024-001=; 123456789012=; u-1234567890=; +8613800000002=",

		"13700000001,用户说\"别发了\"\n13700000002,x\n":              `+8613700000001=用户说"别发了"; +8613700000002=x`,
		"=\"13800009999\",a\nu8,\"no\" he said":                `+8613800009999=a; u8="no" he said`,
		"u7,\"open\nu8,b\n\nu9,\"c\"\nu1\"\nu2,\"":             "line 1; u8=b; u9=c; line 5; line 6",
		"u7,\"open\n13700000002\nu9,shut\"\n":                  `line 1; +8613700000002=; u9=shut"`,
		"u7,\"open\nu8,shut\"\n":                               `line 1; u8=shut"`,
		"u7,\"two \"\"long\"\"\r\nlines, really\"\r\n+1\r\nu8": "u7=two \"long\"\nlines, really; line 3; u8=",
		"\"u7\n" + strings.Repeat("\n", 2*rowBytes) + "u8":     "line 1; u8=",
	} {
		var got []string
		for line, err := range Blocklist(strings.NewReader(file), "CN") {
			switch {
			case err != nil:
				got = append(got, "stop")
			case line.Err != nil:
				got = append(got, fmt.Sprint("line ", line.Number))
			default:
				got = append(got, line.Message.Address+"="+line.Message.Reason)
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%.100q gave %q, want %s", file, got, want)
		}
	}
}
