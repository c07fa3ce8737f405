package e2e

import (
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"

	"github.com/muster-mr/muster/test/e2e/harness"
)

func TestACommandSaysThatItWaitsForStorage(t *testing.T) {
	t.Parallel()
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer busy.Close()
	u := harness.New(t)
	options := []string{"-D", "fs.s3a.endpoint=" + busy.URL, "-D", "muster.s3.credentials=anonymous", "-D", "muster.storage.patience=8s"}
	for _, command := range [][]string{{"fs", "-ls", "s3://data/in"}, {"example", "wordcount", "s3://data/in", "out"}} {
		waiting := u.Start(append(command, options...)...)
		waiting.Await("waiting up to 8s for storage: Service Unavailable")
		waiting.Signal(syscall.SIGINT)
		waiting.Wait()
	}
}
