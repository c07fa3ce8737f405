package store

import (
	"context"
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sirupsen/logrus/hooks/test"
)

func TestTheAddressBookOutlastsItsResolver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, logged := test.NewNullLogger()
		book := newAddressBook([]string{"a", "b:7"}, log)
		expect := func(a, b string, want ...string) {
			t.Helper()
			book.lookUp = func(ctx context.Context, host string) ([]string, error) {
				switch answer := map[string]string{"a": a, "b": b}[host]; answer {
				case "gone":
					return nil, &net.DNSError{IsNotFound: true}
				case "hangs":
					<-ctx.Done()
					return nil, &net.DNSError{IsTimeout: true}
				default:
					return []string{answer}, nil
				}
			}
			start := time.Now()
			if got := slices.Sorted(slices.Values(book.refresh())); !slices.Equal(got, want) || time.Since(start) > lookupPatience {
				t.Errorf("with a %s and b %s, got %q after %v", a, b, got, time.Since(start))
			}
			time.Sleep(2 * lookupTimeout) // The bubble's clock.
			synctest.Wait()
		}
		expect("127.0.0.1", "hangs", "127.0.0.1:2181")
		expect("127.0.0.1", "gone", "127.0.0.1:2181")
		expect("127.0.0.3", "127.0.0.2", "127.0.0.2:7", "127.0.0.3:2181")
		expect("hangs", "hangs", "127.0.0.2:7", "127.0.0.3:2181")
		book.noteSilence("127.0.0.2:7")
		for range 20 {
			if order := book.known(); order[1] != "127.0.0.2:7" {
				t.Fatalf("the silent member is not the last of %q", order)
			}
		}
		expect("gone", "hangs", "127.0.0.2:7")
		if len(logged.Entries) != 3 {
			t.Errorf("three outages of a name were logged %d times", len(logged.Entries))
		}
	})
}
