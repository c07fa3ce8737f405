package row

import (
	"strings"
	"time"
)

// dateOrder holds the layouts of dates with four digits for the year, and with two.
type dateOrder struct{ long, short []string }

var (
	dayFirst   = dateOrder{[]string{"2/1/2006", "2-1-2006"}, []string{"2/1/06", "2-1-06", "2.1.06"}}
	monthFirst = dateOrder{[]string{"1/2/2006", "1-2-2006"}, []string{"1/2/06", "1-2-06"}}
	// clearDates can be read in one way only. No country puts the month first between points.
	clearDates = []string{
		"2006-1-2", "2006/1/2", "2.1.2006", "2006.1.2", "20060102", "2 Jan 2006", "2-Jan-2006", "2/Jan/2006", "2-Jan-06",
		"Jan 2, 2006", "Jan 2 2006", "2 January 2006", "January 2, 2006", "January 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006",
	}
	// clocks lack zones such as CST, which name different offsets in different countries.
	clocks = []string{
		"15:04:05", "15:04:05Z07:00", "15:04", "15:04:05Z0700", "15:04:05Z07", "15:04Z07:00", "3:04:05PM", "3:04PM",
		"15:04:05UTC", "15:04:05GMT", "15:04UTC", "15:04:05Z0700UTC",
	}
)

// Time reads a date, with or without a time of day. One without a zone is taken as UTC.
// It refuses a number, which may count seconds, milliseconds or a spreadsheet's days.
func (v Value) Time() (time.Time, error) {
	if !v.hasText() {
		return time.Time{}, v.isNot("a date")
	}
	text := string(trim(v.Text))
	if strings.HasSuffix(text, "Z") {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return t, nil // The commonest spelling has a quick parser.
		}
	}
	date, clock := cutClock(text)
	day, err := v.day(date)
	if err != nil || clock == "" {
		return day, err
	}
	t, ok := parseAny(strings.ToUpper(strings.Join(strings.Fields(clock), "")), clocks)
	if !ok {
		return time.Time{}, v.isNot("a date with a time such as 15:04:05 or 15:04:05+01:00")
	}
	zone := time.UTC
	if _, offset := t.Zone(); offset != 0 {
		zone = time.FixedZone("", offset)
	}
	return time.Date(day.Year(), day.Month(), day.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone), nil
}

func (v Value) day(date string) (time.Time, error) {
	if day, ok := parseAny(date, clearDates); ok {
		return day, nil
	}
	order := Notation(v.Bits) & DateOrders
	byDay, isByDay := parseAny(date, dayFirst.long)
	byMonth, isByMonth := parseAny(date, monthFirst.long)
	isClear := isByDay != isByMonth || isByDay && byDay.Equal(byMonth)
	if !isByDay && !isByMonth {
		// With two digits, the year might be the first part too.
		byDay, isByDay = parseAny(date, dayFirst.short)
		byMonth, isByMonth = parseAny(date, monthFirst.short)
	}
	switch {
	case isByDay && (isClear || order == DayFirst):
		return byDay, nil
	case isByMonth && (isClear || order == MonthFirst):
		return byMonth, nil
	case (isByDay || isByMonth) && order != DayFirst && order != MonthFirst:
		return time.Time{}, v.ambiguous("more than one day", "day-first or month-first")
	}
	return time.Time{}, v.isNot("a date such as 2024-12-31")
}

// cutClock parts a date from the time of day after it.
func cutClock(text string) (date, clock string) {
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		return text, ""
	}
	date = strings.TrimRight(text[:colon], "0123456789")
	if colon-len(date) > 2 {
		return text[:colon], text[colon+1:] // A web server's log has a colon after the year.
	}
	return strings.TrimRight(date, "Tt ,"), text[len(date):]
}

func parseAny(text string, layouts []string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
