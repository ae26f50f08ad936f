package expr

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

var testScope = ScopeOf(Payload, Event, Steps, Data, Vars, Now, Item, Index)

func testEnv() *Env {
	decode := func(json string) any {
		v, err := Decode([]byte(json))
		if err != nil {
			panic(err)
		}
		return v
	}
	return &Env{
		Payload: decode(`{"amount":6000,"price":1.10,"id":12345678901234567890,"level":"3","userLevel":3,"none":null,
			"huge":1e999999,"user":{"name":"Ann"},"tags":["b","a"],"金额":5,"राशि":7,"echo":"${secrets.A}",
			"lines":[{"sku":"x","n":10},{"sku":"y","n":9.5},{"sku":"x","n":2}]}`),
		Event: decode(`{"time":"2027-01-01T00:00:00Z"}`),
		Steps: decode(`{"buyer":{"body":1}}`),
		Vars:  decode(`{"shop":"https://shop.test","api":"https://shop.test/v1"}`),
		Now:   time.Date(2027, 1, 2, 8, 0, 0, 0, time.FixedZone("", 8*3600)),
	}
}

func evaluate(source string, env *Env) (any, error) {
	e, err := Compile(source, testScope)
	if err != nil {
		return nil, err
	}
	return e.Eval(env)
}

// Each line is an expression, "=>", and its JSON or "!" and a part of its error.
const examples = `
0.1 + 0.2 == 0.3 => true
[19.99 * 100, 1 / 4, 6 / 2, -7 % 3, 2 ** 100, 2 ^ -1, 4 ** 0.5, 0 ** 0] => [1999,0.25,3,-1,1267650600228229401496703205376,0.5,2,1]
1 / 3 => 0.3333333333333333333333333333333333
[1.10, .5, 1., 1_000, 0xff, 007, -1.10, -0, 1e3] => [1.10,0.5,1,1000,255,7,-1.10,0,1e3]
[payload.price, payload.id, payload.id + 1] => [1.10,12345678901234567890,12345678901234567891]
[payload.id == 12345678901234567890, payload.id == 12345678901234567891] => [true,false]
{12345678901234567890: 1}[payload.id] => 1
payload.金额 + payload.राशि + (let ค่า = 1; ค่า) + len("ค่า") => 16
1 / 0 => !division by zero
payload.amount % 0 => !payload.amount % 0: division by zero
0 ** -1 => !division by zero
9 ** 9 ** 9 => !too large
10 ** 1000 => !overflow
1e300 * 1e300 => !overflow
1e300 + 1e-300 => !overflow
payload.huge + 1 => !overflow
payload.huge => 1e999999
payload.userLevl == 3 => !payload.userLevl is absent; did you mean "userLevel"?
payload.level == 3 => !payload.level (a string) and 3 (a number)
payload.level != 3 => !payload.level
payload.level < 3 => !payload.level
payload.level in [1, 2, 3] => !payload.level in [1, 2, 3]: cannot compare a string with a number
payload.level not in [1] => !cannot compare
[payload.level] == [3] => !cannot compare
"a" + 1 => !string()
[3.0 in [1, 3], 4 in 1..3, nil in [1], "name" in payload.user, "a" in payload?.gone] => [true,false,false,true,false]
[payload.none == nil, payload.user != nil, {a: [1.0]} == {a: [1]}, 1 < 2 <= 2] => [true,true,true,true]
payload.gone == nil => !payload.gone is absent
[payload.gone?.x, payload.none?.x, payload.user?.x, payload.gone?.x.y[0], payload.tags?.[5]] => [null,null,null,null,null]
payload.gone.x?.y => !payload.gone is absent
payload.none.x?.y => !payload.none is null
payload?.user.x => !user.x is absent
[payload.a.b.c ?? 1, payload.a ?? payload.b ?? 2, payload.tags[9] ?? 3, false ?? 4] => [1,2,3,false]
payload.a ?? payload.b => !payload.b is absent
(payload.a + 1) ?? 0 => !payload.a is absent
payload.tags[payload.a] ?? 0 => !payload.a is absent
payload.tags[2] => !payload.tags[2] is absent, as the list has length 2
payload.tags[0.5] => !whole number
[payload.tags[-1], payload.tags[1.0], payload.tags[1:], payload.tags[5:1], "订单号"[:2]] => ["a","a",["a"],[],"订单"]
map(payload.lines, .skew) => !at payload.lines[0]: .skew is absent
payload.amount && true => !payload.amount must be true or false
[false && 1 / 0 > 0, true or payload.gone, not true, if true { 1 } else { 2 }] => [false,true,false,1]
["ab" contains "b", "ab" startsWith "b", "ab" endsWith "b", "ab" matches "^a", "ab" matches "b" + "$"] => [true,false,true,true,true]
"a" matches "(" => !missing closing
[sum(payload.lines, .n), sum([]), count(payload.lines, .n > 5), count([true, false])] => [21.5,0,2,1]
[min(10, 9.5), max([9, 10], 2), mean([1, 2]), median([10, 9, 1]), median(1, 2, 3, 10)] => [9.5,10,1.5,9,2.5]
max([]) => !empty
max(1, "2") => !cannot compare
[round(2.5), round(-2.5), round(1.005, 2), round(1250, -2), ceil(0.001), floor(-0.001), abs(-1.5)] => [3,-3,1.01,1300,1,-1,1.5]
[int("42"), int(-1.9), float(" 1.50"), string(1.10), toFixed(2, 2), toFixed(-0.001, 2)] => [42,-1,1.5,"1.10","2.00","0.00"]
int("NaN") => !not a number
[sort([10, 9, 1.5]), sort(payload.tags, "desc"), uniq([1, 1.0, "1", [2], [2.0]])] => [[1.5,9,10],["b","a"],[1,"1",[2]]]
payload.lines | sortBy(.n) | map(.n) => [2,9.5,10]
payload.lines | sortBy(.sku, "desc") | map(.n) => [9.5,10,2]
groupBy([1, 2, 3], # % 2) => {"0":[2],"1":[1,3]}
[all([], false), any(1..3, # > 2), none(1..3, # > 2), one(1..3, # > 2), filter(1..4, #index > 1)] => [true,true,false,true,[3,4]]
[find(1..3, # > 1), findLast(1..3, # > 1), findIndex(1..3, # > 1), findLastIndex(1..3, # > 5)] => [2,3,1,null]
[reduce(1..4, #acc * #), reduce([], #acc + #, 7), map(1..2, let a = #; map(3..4, a * #))] => [24,7,[[3,4],[6,8]]]
[keys({b: 1, a: 2}), values({b: 1, a: 2}), fromPairs(toPairs({a: 1})), merge({a: 1}, {a: 2})] => [["a","b"],[2,1],{"a":1},{"a":2}]
[first([]), last(1..3), take(1..3, 2), reverse(1..2), concat([1], [2]), flatten([1, [[2]]]), get({}, "a")] => [null,3,[1,2],[2,1],[1,2],[1,2],null]
[upper("a"), lower("B"), trim(" a "), trim("_a", "_"), trimPrefix("ab", "a"), trimSuffix("ab", "b")] => ["A","b","a","a","b","a"]
[split("a,b", ","), splitAfter("a,b", ","), join([1, "a"], "-"), replace("aa", "a", "b"), repeat("a", 2)] => [["a","b"],["a,","b"],"1-a","bb","aa"]
[indexOf("订单", "单"), lastIndexOf("a", "b"), hasPrefix("ab", "a"), fromBase64(toBase64("é")), type(1)] => [1,-1,true,"é","number"]
[toJSON({b: payload.id, a: "<"}), fromJSON("[1.10]")] => ["{\"a\":\"<\",\"b\":12345678901234567890}",[1.10]]
upper(payload.amount) => !payload.amount must be a string
{at: [now + duration("7d")], d: now() - date(event.time)} => {"at":["2027-01-09T00:00:00Z"],"d":"1d"}
[date(event.time) < now, duration("1h") * 1.5, -duration("1h") / 2, duration("1d").Hours(), now - duration("1ns")] => [true,"1h30m","-30m",24,"2027-01-01T23:59:59.999999999Z"]
[now.Hour(), now.In("+08:00").Hour(), now.Weekday(), now.Format("2006-01-02"), fromUnix(now.Unix()) == now] => [0,8,6,"2027-01-02",true]
now.Format("yyyy-MM-dd") => !write "2006-01-02"
now.Format("yyyy-MM-dd'T'HH:mm:ss.SSSXXX") => !write "2006-01-02T15:04:05.000Z07:00"
now.Format("YYYYMMDDHHmmss") => !write "20060102150405"
now.Format("2006-01-02 HH:mm") => !write "2006-01-02 15:04"
now.Format("M月d日 h a") => !write "1月2日 3 PM"
now.Format("EEE, dd MMM yyyy 'at' HH") => !write "Mon, 02 Jan 2006 at 15"
now.Format("%Y-%m-%d %T") => !write "2006-01-02 15:04:05"
now.Format("HH:mm:ss:SSS") => !write "15:04:05.000", and replace() the "."
now.Format("yyyyMMddHHmmssSSS") => !write "20060102150405.000", and replace() the "."
now.Format("%H%M%S%f") => !write "150405.000000", and replace() the "."
now.Format("%s") => !as in "2006-01-02 15:04:05"
now.Format("iso") => !as in "2006-01-02 15:04:05"
[now.Format("Monday, a day in Jan, 3PM MST"), now.Format("15h04m05s"), now.Format("class 2006")] => ["Saturday, a day in Jan, 12AM UTC","00h00m00s","class 2027"]
date("2027-01-02", "yyyy-MM-dd", "UTC") => !write "2006-01-02"
date("2027-01-02", "02/01/2006", "UTC") => !does not fit the layout "02/01/2006"
date("20270102080000", "+08:00") => !date(string(x), "20060102150405", "+08:00")
date(20270102) => !date(string(x), "20060102", "+08:00")
date(string(20270102080000), "20060102150405", "+08:00") == now => true
now.In("+08:00").Format("2006-01-02T15:04:05Z") => !write Z07:00
date("2027-01-02T00:00:00.000Z", "2006-01-02T15:04:05.000Z", "+08:00") => !write Z07:00
[now.Format("15:04:05Z"), now.In("+08:00").Format("15:04:05Z07:00")] => ["00:00:00Z","08:00:00+08:00"]
date("2027 CST", "2006 MST", "UTC") => !a zone's abbreviation
payload.tags.length => !write len(payload.tags)
payload.level.size => !write len(payload.level)
payload.tags?.length ?? 0 => !write len(payload.tags)
payload.tags.size() => !write len(payload.tags)
[payload.user?.length, [].length ?? 1] => [null,1]
now.Hour > 9 => !write now.Hour()
now.Hour ?? 0 => !write now.Hour()
duration("90m")?.Hours => !.Hours()
payload.user.name[0] => !text[:1]
payload.user.name[0] ?? "?" => !text[:1]
get(payload.user.name, 0) => !text[:1]
[""[0] ?? 1, payload.user.name[:1], payload.user.name[-1:]] => [1,"A","n"]
[date("2027-01-02 08:00", "+08:00") == now, date("02/01/2027", "02/01/2006", "UTC") == now] => [true,true]
event.time < now => !date()
fromUnix(now.UnixMilli()) => !seconds or milliseconds
duration("100000d") * 2 => !too long
len(filter(map(1..100000, # * 2.5), # % 2 == 0 && # > 0)) => 25000
count(1..5000, count(1..5000, true) > 0) => !too much work
1..9223372036854775807 => !too much work
-9223372036854775807..9223372036854775807 => !too much work
repeat("ab", 9223372036854775807) => !too much work
reduce(1..100, #acc + #acc, "a") => !too much work
reduce(1..100, [#acc, #acc], 0) => !too much work
let a = reduce(1..100, [#acc, #acc], 0); a == a => !too much work
reduce(1..5000, [#acc], 0) => !nested too deeply
let s = repeat("a", 100000); replace(s, "a", s) => !too much work
paylod.id => !did you mean "payload"?
result.body => !not available here
$env => !unknown name
secrets.A => !not available here
uper("a") => !did you mean "upper"?
len() => !too few
payload.a == null => !nil
payload.a = 1 => !==
payload.a == “x” => !straight quotes
${payload.a} => !leave out
let payload = 1; payload => !already in scope
map([1], #acc) => !not known here
`

func TestEval(t *testing.T) {
	env := testEnv()
	for line := range strings.Lines(strings.TrimSpace(examples)) {
		source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		v, err := evaluate(source, env)
		check(t, source, string(Encode(v)), err, want)
	}
	if !reflect.DeepEqual(env[Payload], testEnv()[Payload]) {
		t.Error("an expression changed its input")
	}
}

func TestBool(t *testing.T) {
	for source, want := range map[string]string{
		"let a = payload.amount; a > 5000": "true", "payload.amount": "!must be true or false", "payload?.gone": "!is null",
	} {
		e, _ := Compile(source, testScope)
		got, err := e.Bool(testEnv())
		check(t, source, got, err, want)
	}
}

func TestReads(t *testing.T) {
	for source, want := range map[string]string{
		`steps.buyer.body`:             `[{steps [buyer body] false}]`,
		`steps["a"].b[0].c`:            `[{steps [a b] false}]`,
		`steps[item].b`:                `[{item [] false} {steps [] false}]`,
		`let s = steps; s.a`:           `[{steps [] false}]`,
		`data.a?.b ?? vars.c`:          `[{data [a b] true} {vars [c] false}]`,
		`"x" in steps && steps.x.ok`:   `[{steps [x] true} {steps [x ok] true}]`,
		`"x" in data.tags`:             `[{data [tags] false}]`,
		`item in steps`:                `[{item [] false} {steps [] false}]`,
		`map(data.a, .b + data.c)[0]`:  `[{data [a] false} {data [c] false}]`,
		`now().Unix() + payload.राशि`:  `[{now [] false} {payload [राशि] false}]`,
		`sortBy([], #, data.dir)[0:1]`: `[{data [dir] false}]`,
	} {
		e, err := Compile(source, testScope)
		if err != nil {
			t.Fatal(err)
		}
		check(t, source, fmt.Sprint(e.Reads()), nil, want)
	}
}

func TestErrorOffsets(t *testing.T) {
	for source, at := range map[string]string{
		`订单 ${"单" + nope}`: "nope}", `${1} ค่า ${1 + * 2}`: "* 2}", `a ${payload.id`: "payload.id", `${len（1）}`: "（1）}",
	} {
		_, err := ParseText(source, testScope)
		if syntax, ok := errors.AsType[*SyntaxError](err); !ok || source[syntax.Offset:] != at {
			t.Errorf("%s: got %#v, want an error at %q", source, err, at)
		}
	}
}

func FuzzExpr(f *testing.F) {
	for line := range strings.Lines(examples) {
		if source, want, _ := strings.Cut(line, " => "); !strings.Contains(want, "too much work") && !strings.Contains(source, "100000") {
			f.Add(source)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		v, err := evaluate(source, testEnv())
		if syntax, ok := errors.AsType[*SyntaxError](err); ok && (syntax.Offset < 0 || syntax.Offset > len(source)) {
			t.Fatalf("offset %d is outside the source", syntax.Offset)
		}
		again, errAgain := evaluate(source, testEnv())
		if !reflect.DeepEqual(v, again) || (err == nil) != (errAgain == nil) {
			t.Fatalf("got %v, %v and then %v, %v", v, err, again, errAgain)
		}
		if _, err := Decode(Encode(v)); err != nil {
			t.Fatalf("%#v is not a value: %v", v, err)
		}
	})
}

func BenchmarkCondition(b *testing.B) {
	e, _ := Compile("payload.amount > 5000", testScope)
	env := testEnv()
	for b.Loop() {
		if ok, err := e.Bool(env); !ok || err != nil {
			b.Fatal(ok, err)
		}
	}
}

func TestConditionIsLight(t *testing.T) {
	e, _ := Compile("payload.amount > 5000", testScope)
	env := testEnv()
	if allocations := testing.AllocsPerRun(100, func() { _, _ = e.Bool(env) }); allocations > 1 {
		t.Errorf("a condition makes %v allocations, want one frame", allocations)
	}
}

// Whatever a function or operator is given, it returns a value or an error.
func TestAwkwardArguments(t *testing.T) {
	awkward := []string{
		"nil", "0", "-0.5", "9223372036854775807", "-9223372036854775808", "1e-400", "payload.huge",
		`""`, `"é"`, "[]", "[nil, [1]]", "{}", "now", `duration("-1ns")`,
	}
	forms := []string{"(A)[B]", "(A)[B:]", "(A)?.[:B]", "-(A)", "{(A): B}"}
	for op := range strings.FieldsSeq("+ - * / % ** == < in .. contains matches ?? &&") {
		forms = append(forms, "(A) "+op+" (B)")
	}
	for _, name := range appendNames(appendNames(nil, functions), loops) {
		if name[0] == '.' {
			forms = append(forms, "(A)"+name+"()", "(A)"+name+"(B)")
		} else {
			forms = append(forms, name+"(A)", name+"(A, B)")
		}
	}
	env := testEnv()
	for _, form := range forms {
		for _, a := range awkward {
			for _, b := range awkward {
				source := strings.NewReplacer("(A", "("+a, "B)", b+")", "B]", b+"]", "B:", b+":", "B}", b+"}").Replace(form)
				v, _ := evaluate(source, env)
				if _, err := Decode(Encode(v)); err != nil {
					t.Errorf("%s gives %#v: %v", source, v, err)
				}
				if source == strings.Replace(form, "(A", "("+a, 1) {
					break // it has no second argument
				}
			}
		}
	}
}
