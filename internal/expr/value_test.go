package expr

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// check compares an outcome with want, which is a result, or "!" and a part of an error.
func check(t *testing.T, input, got any, err error, want string) {
	t.Helper()
	if part, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%.200v: got %.200v, %v; want an error with %q", input, got, err, part)
		}
	} else if err != nil || fmt.Sprint(got) != want {
		t.Errorf("%.200v: got %.200v, %v; want %s", input, got, err, want)
	}
}

func TestJSON(t *testing.T) {
	for in, want := range map[string]string{
		` {"b":1.10, "a":[12345678901234567890,1e999,null,true]} `: `{"a":[12345678901234567890,1e999,null,true],"b":1.10}`,

		`"a\u0000<b>&"`: `"a\u0000<b>&"`, `{"a":1,"a":2}`: "!duplicate", "\"\xff\"": "!UTF-8",
		``: "!empty", `1 2`: "!more text", `{"a":[1,}`: "!at byte", `[1`: "!EOF", `{}]`: "!more text",
	} {
		v, err := Decode([]byte(in))
		check(t, in, string(Encode(v)), err, want)
		if invalid := Validate([]byte(in), 100); (invalid == nil) != (err == nil) {
			t.Errorf("%s: Validate gives %v, Decode %v", in, invalid, err)
		}
	}
	check(t, "depth 2", "ok", Validate([]byte(`[{"a":1}]`), 2), "ok")
	check(t, "depth 3", nil, Validate([]byte(`[{"a":[]}]`), 2), "!limit is 2")
	invalid := map[string]any{"\xfe": "\xff", "\xff": nil, "\xfea": true}
	check(t, "invalid UTF-8", string(Encode(invalid)), nil, `{"�":"�","�a":true}`)
}

var numbers = rapid.StringMatching(`-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,12})?(e-?[0-9])?`)

func values(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(),
		rapid.Map(numbers, func(s string) any { return Number(s) }),
	}
	if depth > 0 {
		inner := values(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 4).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := values(3).Draw(t, "v")
		if got, err := Decode(Encode(v)); err != nil || !reflect.DeepEqual(got, v) {
			t.Fatalf("got %#v, %v", got, err)
		}
	})
}

func TestArithmeticAgreesWithBig(t *testing.T) {
	rat := func(v any) *big.Rat { r, _ := new(big.Rat).SetString(fmt.Sprint(v)); return r }
	rapid.Check(t, func(t *rapid.T) {
		a, b := numbers.Draw(t, "a"), numbers.Draw(t, "b")
		x, y := rat(a), rat(b)
		eval := func(source string) *big.Rat {
			v, err := evaluate(source, &Env{Item: Number(a), Index: Number(b)})
			if err != nil {
				t.Fatalf("%s: %v", source, err)
			}
			return rat(v)
		}
		floor := new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
		want := map[string]*big.Rat{
			"item + index": new(big.Rat).Add(x, y), "item - index": new(big.Rat).Sub(x, y),
			"item * index": new(big.Rat).Mul(x, y), "item ** 2": new(big.Rat).Mul(x, x),
			"floor(item)": floor, "-ceil(-item)": floor, "round(item, 2)": rat(x.FloatString(2)),
			"item < index ? -1 : item == index ? 0 : 1": rat(x.Cmp(y)), a: x,
		}
		if y.Sign() != 0 {
			q := new(big.Rat).Quo(x, y)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
			want["item % index"] = new(big.Rat).Sub(x, whole.Mul(whole, y))
			want["item * index / index"] = x
			off := new(big.Rat).Sub(eval("item / index"), q)
			if off.Abs(off).Cmp(q.Mul(q.Abs(q), rat("1e-33"))) > 0 {
				t.Fatalf("the quotient is off by %v", off)
			}
		}
		for source, want := range want {
			if got := eval(source); got.Cmp(want) != 0 {
				t.Fatalf("%s = %v, want %v", source, got, want)
			}
		}
	})
}

func TestKey(t *testing.T) {
	for in, want := range map[any]string{
		"42": "42", Number("42"): "42", Number("42.0"): "42", Number("4.2e1"): "42", Number("-0"): "0",
		Number("12345678901234567890"): "12345678901234567890", Number("100"): "100", "a\x00b": "a\x00b",
		"": "!empty", nil: "!null", true: "!boolean", strings.Repeat("a", 513): "!512", Number("1e999999999"): "!overflow",
	} {
		got, err := Key(in)
		check(t, in, got, err, want)
	}
}

func TestDuration(t *testing.T) {
	for in, want := range map[any]string{
		"500ms": "500ms", "90m": "1h30m", "7d": "7d", "1.5d": "1d12h", " 1d 2H ": "1d2h", "0s": "0s",
		"30": "!needs a unit", Number("30"): "!30s", "-1s": "!negative", "1M": "!not a duration",
		"": "!not a duration", "999999d": "!too long", nil: "!null",
	} {
		got, err := Duration(in)
		check(t, in, FormatDuration(got), err, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Min(0).Draw(t, "d"))
		if got, err := Duration(FormatDuration(d)); got != d || err != nil {
			t.Fatalf("%s gives %v, %v", FormatDuration(d), got, err)
		}
	})
}

func TestTime(t *testing.T) {
	const want = "2027-01-02T07:04:00Z"
	for in, want := range map[any]string{
		want: want, "2027-01-02t07:04:00z": want, "2027-01-02 15:04:00+08:00": want, "2027-01-02T15:04+0800": want,
		"2027/1/2 15:04:00 +08": want, "Sat, 02 Jan 2027 07:04:00 GMT": want, "20270102T070400Z": want,
		"2027-01-02 15:04:00 +0800 CST": want, "2027-01-02 15:04:00 CST": "!numeric offset",
		"2027-01-02 15:04:00": "!no time zone", "2027-01-02": "!no time zone", "01/02/2027": "!year first",
		"2027-02-30T00:00:00Z": "!real date", Number("1798873440"): "!bare number", "1798873440": "!bare number",
	} {
		got, err := Time(in)
		check(t, in, formatTime(got), err, want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"a":[1.10,"\u0000",null]}`))
	f.Fuzz(func(t *testing.T, json []byte) {
		v, err := Decode(json)
		if invalid := Validate(json, 1<<20); (invalid == nil) != (err == nil) {
			t.Fatalf("Validate gives %v, Decode %v", invalid, err)
		}
		if again, err := Decode(Encode(v)); err != nil || !reflect.DeepEqual(again, v) {
			t.Fatalf("%#v comes back as %#v, %v", v, again, err)
		}
	})
}
