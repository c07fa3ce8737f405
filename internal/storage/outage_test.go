package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryOutlastsOnlyAShortOutage(t *testing.T) {
	patience := Patience(time.Minute)
	for _, c := range []struct {
		outage     time.Duration
		then, want error
	}{{0, fs.ErrExist, fs.ErrExist}, {50 * time.Second, nil, nil}, {time.Hour, nil, ErrUnavailable}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := patience.Retry(t.Context(), func() error {
				return patience.Retry(t.Context(), func() error {
					if waiting, _ := Waiting(); !waiting {
						t.Error("the call does not count as waiting")
					}
					if time.Since(start) < c.outage {
						return Unavailable(errors.New("away"))
					}
					return c.then
				})
			})
			least := min(c.outage, time.Minute)
			if took := time.Since(start); !errors.Is(err, c.want) || took < least || took > least+time.Minute/24 {
				t.Errorf("an outage of %v gave %v after %v", c.outage, err, took)
			}
		})
	}
}

func TestOnlyALastingOutageIsAnnouncedAndOnlyOnce(t *testing.T) {
	for outage, want := range map[time.Duration]string{time.Second: "", time.Minute: "waiting up to 2m0s for storage: away"} {
		synctest.Test(t, func(t *testing.T) {
			said, start := "", time.Now()
			ctx := WithOutageWarnings(t.Context(), func(text string) { said += text })
			must(t, Patience(0).Retry(ctx, func() error {
				if time.Since(start) < outage {
					return Unavailable(errors.New("away"))
				}
				return nil
			}))
			if said != want {
				t.Errorf("an outage of %v was announced as %q", outage, said)
			}
		})
	}
}

func TestRetryEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Patience(0).Retry(ctx, func() error { return ErrUnavailable }); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestAStalledConnectionFails(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	conn, err := net.Dial("tcp", silent.Addr().String())
	must(t, err)
	defer conn.Close()
	bounded := boundedConn{conn, time.Millisecond}
	_, readErr := bounded.Read(make([]byte, 1))
	_, writeErr := bounded.Write(make([]byte, 64<<20))
	if !errors.Is(readErr, os.ErrDeadlineExceeded) || !errors.Is(writeErr, os.ErrDeadlineExceeded) {
		t.Error(readErr, writeErr)
	}
}

func TestRenewalTakesOnlyLaterKeysOfTheSameProfile(t *testing.T) {
	secret := func(endpoint, profile, key string, year int, region string) string {
		return fmt.Sprintf(`{"AccessKey":%q,"Endpoint":%q,"Expires":"%04d-01-01T00:00:00Z","Profile":%q,"Region":%q,"SecretKey":"s","SessionToken":"t"}`,
			key, endpoint, year, profile, region)
	}
	old := secret("here", "work", "old", 2001, "north")
	for _, c := range []struct{ old, fresh, want, refusal string }{
		{old, secret("here", "work", "new", 2002, "south"), secret("here", "work", "new", 2002, "north"), ""},
		{old, secret("here", "work", "new", 2000, "north"), old, ""},
		{old, secret("there", "work", "new", 2002, "north"), old, "Endpoint"},
		{old, secret("here", "home", "new", 2002, "north"), old, "Profile"},
		{old, secret("here", "work", "new", 1, "north"), old, "not temporary"},
		{old, "null", old, "not temporary"},
		{"", old, "", "no temporary keys"},
	} {
		got, err := Renewed(c.old, c.fresh)
		if got != c.want || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%s gave %s, %v", c.fresh, got, err)
		}
	}
}
