//go:build interop

// Package web_test uses the web UI in Chromium. With $MUSTER_SCREENSHOTS set, it leaves pictures in that folder.
package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/muster-mr/muster/test/e2e/harness"
	"github.com/muster-mr/muster/test/need"
)

func TestMain(m *testing.M) { harness.Main(m) }

// browser is one tab of a Chromium of its own.
type browser struct {
	*testing.T
	ctx context.Context
}

// newBrowser fails the test at any error of a script and any breach of the content security policy.
func newBrowser(t *testing.T) browser {
	if _, err := exec.LookPath("chromium"); err != nil {
		need.Debian(t, "chromium")
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.UserDataDir(t.TempDir()), chromedp.StartTimeout(harness.Timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, _ := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		release()
		listening.Wait()
	})
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			if message.Exception != nil || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the browser's console says: %v", message)
			}
		}
	})
	b := browser{t, ctx}
	b.resize(1280, 900)
	return b
}

func get[T any](b browser, action chromedp.Action[T]) T {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Timeout)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.Fatal(err)
	}
	return value
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	get(b, chromedp.Steps(steps...))
}

func (b browser) open(url string)       { b.Helper(); b.do(chromedp.Navigate(strings.TrimSpace(url))) }
func (b browser) click(selector string) { b.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }
func (b browser) press(keys string)     { b.Helper(); b.do(chromedp.KeyEvent(keys)) }
func (b browser) resize(width, height int64) {
	b.Helper()
	b.do(chromedp.EmulateViewport(width, height))
}
func (b browser) run(script string) { b.Helper(); get(b, chromedp.Evaluate[bool](script+"; true")) }

// await waits until a script's value is true, through any loads of the page.
func (b browser) await(script string) {
	b.Helper()
	deadline := time.After(harness.Timeout)
	for {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("document.readyState == 'complete' && Boolean("+script+")")); holds {
			return
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-deadline:
			b.Fatalf("gave up waiting for %s on this page:\n%s", script, get(b, chromedp.Evaluate[string]("document.body.innerText")))
		}
	}
}

// see waits until an element shows a text.
func (b browser) see(selector, text string) {
	b.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text))
}

func (b browser) check(script string) {
	b.Helper()
	if !get(b, chromedp.Evaluate[bool]("Boolean("+script+")")) {
		b.Errorf("not so at %s: %s", get(b, chromedp.Location()), script)
	}
}

func (b browser) photograph(name string, picture chromedp.Action[[]byte]) {
	b.Helper()
	if dir := os.Getenv("MUSTER_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), get(b, picture), 0o644); err != nil {
			b.Fatal(err)
		}
	}
}

// inspect checks what must hold of every page, in a wide window and a narrow one.
func (b browser) inspect(name string) {
	b.Helper()
	b.check("!window.hacked && !document.querySelector('main img, main script')")
	b.check("performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin))")
	b.check("document.querySelectorAll('h1').length == 1")
	b.photograph(name, chromedp.FullScreenshot(100))
	b.resize(390, 800)
	b.check("document.documentElement.scrollWidth <= 390")
	b.photograph(name+"-narrow", chromedp.FullScreenshot(100))
	b.resize(1280, 900)
}
