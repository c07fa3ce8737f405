package row

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
)

func cell(text string, n Notation) Value {
	return Value{Kind: Cell, Bits: int64(n), Text: []byte(text + "12345678")[:len(text)]}
}

// check holds a conversion to a value, to "null", or to a part of its error after an exclamation mark.
func check(t *testing.T, v Value, got any, err error, want string) {
	t.Helper()
	result := fmt.Sprint(got)
	if errors.Is(err, ErrNull) {
		result = "null"
	} else if err != nil {
		result = "!" + err.Error()
	}
	if result != want && (want[0] != '!' || result[0] != '!' || !strings.Contains(result, want[1:])) {
		t.Errorf("%s with bits %d gives %s, want %s", v.quoted(), v.Bits, result, want)
	}
}

func TestNumbers(t *testing.T) {
	for n, cases := range map[Notation]map[string]string{
		0: {
			" 12 ": "12", "+007": "7", "-.5": "-0.5", "5.": "5", "1.234": "1.234", "1,5": "1.5", "0,125": "0.125", "1234,567": "1234.567",
			"1,234.50": "1234.50", "1.234,50": "1234.50", "1.234.567": "1234567", "12,34,567": "1234567", "1\u202f234,5": "1234.5",
			"1'234.5": "1234.5", "\u22123": "-3", "1,5E+03": "1.5e+03", "1,234E5": "1.234e5", "": "null", " ": "null", "n/a": "null", `\N`: "null",
			"1,234": "!may mean 1234 or 1.234: say which with -D muster.input.notation=", "1,2,3": "!not a number", "1.2.3": "!not a number",
			"1 2": "!not a number", "12%": "!not a number", "-": "!not a number", ".": "!not a number", "0x10": "!not a number",
			"1_000": "!not a number", "1e": "!not a number", "1,234,56": "!not a number", "192.168.1.1": "!not a number",
		},
		DecimalPoint: {"1,234": "1234", "1.234": "1.234", "1,5": "1.5"},
		DecimalComma: {"1,234": "1.234", "1.234": "1234", "1.5": "1.5"},
		DecimalMarks: {"1,234": "!ambiguous", "1.234": "!ambiguous", "1.23": "1.23", "12": "12"},
	} {
		for text, want := range cases {
			got, err := cell(text, n).AppendNumber([]byte("x"))
			check(t, cell(text, n), string(got[1:]), err, want)
		}
	}
}

func TestNoDigitIsLost(t *testing.T) {
	for text, want := range map[string]string{
		"-12": "-12", "98765432": "98765432", "1:": "!not a number", "12.00": "12", "1.2e3": "1200", "1200e-2": "12", "-0.0": "0", "0e99999999999": "0", "9223372036854775807": "9223372036854775807",
		"-9223372036854775808": "-9223372036854775808", "9223372036854775808": "!64 bits", "1e400": "!64 bits", "1.5": "!whole", "": "null",
	} {
		got, err := cell(text, 0).Int64()
		check(t, cell(text, 0), got, err, want)
	}
	for text, want := range map[string]string{
		"0,1": "0.1", "-inf": "-Inf", "NaN": "NaN", "9007199254740993": "!more digits", "100000000000000000000000": "1e+23", "1e999": "!too large",
	} {
		got, err := cell(text, 0).Float64()
		check(t, cell(text, 0), got, err, want)
	}
	for f, want := range map[float64]string{1 << 62: "4611686018427387904", 0.5: "!whole", 1 << 63: "!64 bits", math.Inf(1): "!not a number"} {
		got, err := FloatValue(f).Int64()
		check(t, FloatValue(f), got, err, want)
	}
}

func TestBooleans(t *testing.T) {
	for text, want := range map[string]string{"TRUE": "true", " y": "true", "0": "false", "No": "false", "": "null", "2": "!not true or false"} {
		got, err := cell(text, 0).Bool()
		check(t, cell(text, 0), got, err, want)
	}
}

func TestTimes(t *testing.T) {
	const day = "2024-02-13T00:00:00Z"
	for n, cases := range map[Notation]map[string]string{
		0: {
			"2024-02-13": day, "2024/2/13": day, "13.02.2024": day, "13/02/2024": day, "2/13/2024": day, "13-FEB-2024": day, "February 13, 2024": day,
			day: day, "20240213": day, "2/2/2024": "2024-02-02T00:00:00Z", "2024-02-13T01:02:03.5+01:00": "2024-02-13T01:02:03.5+01:00",
			"2024-02-13 01:02:03 UTC": "2024-02-13T01:02:03Z", "2/13/2024 1:02 pm": "2024-02-13T13:02:00Z", "2024-02-13 01:02:03+02": "2024-02-13T01:02:03+02:00",
			"13/Feb/2024:01:02:03 -0700": "2024-02-13T01:02:03-07:00", "01/02/2024": "!day-first or month-first", "13/02/24": "!ambiguous",
			"2024-02-30": "!not a date", "1700000000": "!not a date", "2024-02-13 01:02:03 CST": "!not a date", "NA": "null",
		},
		DayFirst:   {"01/02/2024": "2024-02-01T00:00:00Z", "13/02/24": day, "2/13/24": "!not a date"},
		MonthFirst: {"01/02/2024": "2024-01-02T00:00:00Z", "2/13/24": day},
	} {
		for text, want := range cases {
			got, err := cell(text, n).Time()
			check(t, cell(text, n), got.Format(time.RFC3339Nano), err, want)
		}
	}
}

func TestWhatACellShows(t *testing.T) {
	for text, want := range map[string]Notation{
		"1,5": DecimalComma, "1.234.567": DecimalComma, "-0.125": DecimalPoint, "1,234": ReliesOnMark, "1.234": ReliesOnMark, "12": 0, "1.2.3": 0, "13.02.2024": 0,
		"13/02/2024 10:00": DayFirst, "2/13/2024": MonthFirst, "01/02/2024": 0, "24/01/02": 0,
	} {
		if got := NotationOf([]byte(text)); got != want {
			t.Errorf("%q shows %d, want %d", text, got, want)
		}
	}
}

func FuzzConversions(f *testing.F) {
	for _, seed := range []string{"1.234,5e2", "-12", "12,34,567", "13/02/2024 1:02 PM"} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		v := cell(text, Notation(n))
		_, _ = v.Time()
		_, _ = v.Float64()
		NotationOf(v.Text)
		whole, notWhole := v.Int64()
		number, err := v.AppendNumber(nil)
		_, exponent, _ := strings.Cut(string(number), "e")
		if err != nil || len(exponent) > 3 {
			return
		}
		if _, err := new(JSONDecoder).Decode(fmt.Appendf(nil, `{"n":%s}`, number)); err != nil {
			t.Fatalf("%q gives %s: %v", text, number, err)
		}
		exact, _ := new(big.Rat).SetString(string(number))
		fits := exact.IsInt() && exact.Num().IsInt64()
		if fits != (notWhole == nil) || fits && exact.Num().Int64() != whole {
			t.Fatalf("%q is %s, but gives %d, %v", text, number, whole, notWhole)
		}
	})
}
