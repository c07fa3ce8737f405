package conf

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/muster-mr/muster/internal/base/syntax"
)

// valueType is how the text of a property is read.
type valueType[T any] struct {
	name  string
	parse func(string) (T, error)
}

var text = valueType[string]{"text", func(s string) (string, error) { return s, nil }}

var boolean = valueType[bool]{"boolean", func(s string) (bool, error) {
	value, err := choice("true", "false").parse(s)
	return value == "true", err
}}

// list is comma-separated; blanks around and between items are dropped.
var list = valueType[[]string]{"list", func(s string) (items []string, _ error) {
	for item := range strings.SplitSeq(s, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}}

// duration takes Hadoop's plain milliseconds, or a number with a unit.
var duration = valueType[time.Duration]{"duration", func(s string) (time.Duration, error) {
	return syntax.ParseDuration(s, time.Millisecond)
}}

var positiveDuration = valueType[time.Duration]{duration.name, func(s string) (time.Duration, error) {
	d, err := duration.parse(s)
	if err == nil && (d <= 0 || d > 1000*time.Hour) {
		return 0, errors.New("use a time above 0 and up to 1000h, such as 2m")
	}
	return d, err
}}

var fraction = valueType[float64]{"fraction", func(s string) (float64, error) {
	f, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(s), "f"), 64)
	if err != nil || !(f >= 0 && f <= 1) {
		return 0, errors.New("use a number from 0 to 1")
	}
	return f, nil
}}

func integer(least, most int) valueType[int] {
	return valueType[int]{"integer", func(s string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(s))
		switch {
		case err == nil && n >= least && n <= most:
			return n, nil
		case most == math.MaxInt:
			return 0, fmt.Errorf("use a whole number, %d or more", least)
		}
		return 0, fmt.Errorf("use a whole number from %d to %d", least, most)
	}}
}

// choice accepts one of options in any letter case and returns it as spelled here.
func choice(options ...string) valueType[string] {
	return valueType[string]{strings.Join(options, ", "), func(s string) (string, error) {
		for _, option := range options {
			if strings.EqualFold(strings.TrimSpace(s), option) {
				return option, nil
			}
		}
		return "", fmt.Errorf("use one of %s", strings.Join(options, ", "))
	}}
}

// amounts is a list of name=count pairs.
var amounts = valueType[map[string]int64]{"name=count list", func(s string) (map[string]int64, error) {
	pairs, _ := list.parse(s)
	counts := map[string]int64{}
	for _, pair := range pairs {
		name, count, _ := strings.Cut(pair, "=")
		n, err := integer(0, math.MaxInt32).parse(count)
		if err != nil {
			return nil, errors.New("use name=count pairs such as gpu=1,licence=2")
		}
		counts[strings.TrimSpace(name)] = int64(n)
	}
	return counts, nil
}}
