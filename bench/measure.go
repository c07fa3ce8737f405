package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench holds the settings of a run, its folder, and what it need not work out twice.
type bench struct {
	binary, peers string
	scale         float64
	runs          int
	growth        bool
	// usage is nil unless growth is measured, since watching takes time from the work.
	usage *usage

	dir     string
	env     []string
	printed map[string]string
	// storeEnv leads to the store of the present row.
	storeEnv []string
}

func (b *bench) open() (err error) {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	b.binary, err = filepath.Abs(b.binary)
	if err != nil {
		return err
	}
	b.dir, err = os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return err
	}
	scripts := filepath.Join(root, "bench", "scripts")
	awk := scripts
	if b.peers != "" {
		awk = filepath.Dir(b.peers)
	}
	b.printed = map[string]string{}
	b.env = []string{"LC_ALL=C", "PATH=" + b.dir + ":" + os.Getenv("PATH"), "PEERS=" + b.peers, "SCRIPTS=" + scripts, "AWK=" + awk,
		"OUT=" + filepath.Join(b.dir, "out"), "MUSTER_HOME=" + filepath.Join(b.dir, "home"), "MUSTER_CLUSTER=", "MUSTER_TOKEN="}
	return os.Symlink(b.binary, filepath.Join(b.dir, "muster"))
}

// size scales an input, unless it is small already.
func (b *bench) size(in input) int64 {
	return max(int64(float64(in.bytes)*b.scale), min(in.bytes, mb/10))
}

func (b *bench) count(r row) int { return max(int(float64(r.count)*b.scale), 2) }

func (b *bench) path(in input) string {
	return filepath.Join(b.dir, fmt.Sprintf("%s-%d", in.kind, in.bytes))
}

// command returns a script of a row, in a process group that ends with ctx.
func (b *bench) command(ctx context.Context, r row, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script)
	cmd.Env = slices.Concat(os.Environ(), b.env, b.storeEnv, []string{"IN=" + b.path(r.input), fmt.Sprint("N=", b.count(r))})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

func (b *bench) run(ctx context.Context, r row, script string) (string, error) {
	printed, err := b.command(ctx, r, script).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", script, err, exit.Stderr)
	}
	return string(printed), err
}

// once is run for a script whose result depends only on the row's input and count.
func (b *bench) once(ctx context.Context, r row, script string) (printed string, err error) {
	key := fmt.Sprint(r.input, r.count, b.scale, script)
	printed, ok := b.printed[key]
	if !ok {
		printed, err = b.run(ctx, r, script)
		if err == nil {
			b.printed[key] = printed
		}
	}
	return printed, err
}

// prepare makes the row's input, and starts the store that holds a copy.
func (b *bench) prepare(ctx context.Context, r row) (stop func(), err error) {
	if r.input.kind != "" {
		_, err = b.run(ctx, r, fmt.Sprintf(`[ -e "$IN" ] || { "$SCRIPTS/input" %s %d "$IN" && sync; }`, r.input.kind, b.size(r.input)))
	}
	if err == nil && r.setUp != "" {
		_, err = b.run(ctx, r, r.setUp)
	}
	if err != nil || r.store == "" {
		return func() {}, err
	}
	return b.startStore(ctx, r)
}

// median times a script, and calls check after each run.
func (b *bench) median(ctx context.Context, r row, script string, check func() error) (float64, error) {
	runs := b.runs
	if r.input == tiny && r.count == 0 {
		runs *= 7
	}
	var seconds []float64
	for range runs {
		stopWatching := b.usage.watch()
		start := time.Now()
		_, err := b.run(ctx, r, script)
		seconds = append(seconds, time.Since(start).Seconds())
		err = errors.Join(err, stopWatching())
		if err == nil {
			err = check()
		}
		if err := errors.Join(err, os.RemoveAll(filepath.Join(b.dir, "out"))); err != nil {
			return 0, err
		}
		syscall.Sync() // so that no run pays for the writes of the one before
	}
	slices.Sort(seconds)
	return seconds[len(seconds)/2], nil
}

func (b *bench) timePeers(ctx context.Context, r row) (map[string]float64, error) {
	peers := map[string]float64{}
	if r.selfTimed != "" {
		printed, err := b.once(ctx, r, r.selfTimed)
		for line := range strings.Lines(printed) {
			var name string
			var seconds float64
			_, scanErr := fmt.Sscan(line, &name, &seconds)
			peers[name], err = seconds, errors.Join(err, scanErr)
		}
		if err != nil {
			return nil, err
		}
	}
	for name, script := range r.peers {
		if _, timed := peers[name]; !timed {
			seconds, err := b.median(ctx, r, script, func() error { return nil })
			peers[name] = seconds
			if err != nil {
				return nil, err
			}
		}
	}
	return peers, nil
}

func (b *bench) timeMuster(ctx context.Context, r row) (float64, error) {
	want, err := b.checksum(ctx, r, r.want, b.once)
	if err != nil {
		return 0, err
	}
	if r.trackers > 0 {
		stop, err := b.startDev(ctx, r)
		if err != nil {
			return 0, err
		}
		defer stop()
	}
	return b.median(ctx, r, r.muster, func() error { return b.check(ctx, r, want) })
}

func (b *bench) checksum(ctx context.Context, r row, script string, run func(context.Context, row, string) (string, error)) (string, error) {
	if script == "" {
		return "", nil
	}
	printed, err := run(ctx, r, "{ "+script+"; } | cksum")
	return strings.TrimSpace(printed), err
}

func (b *bench) check(ctx context.Context, r row, want string) error {
	got, err := b.checksum(ctx, r, r.got, b.run)
	if err == nil && got != want {
		return fmt.Errorf("WRONG OUTPUT: its checksum and length are %s, not %s", got, want)
	}
	return err
}

// startDev starts the cluster that the row's commands then find.
func (b *bench) startDev(ctx context.Context, r row) (stop func(), _ error) {
	cmd := b.command(ctx, r, fmt.Sprintf(
		"exec muster dev --listen 127.0.0.1:0 --trackers %d --config /dev/stdin 2>&1 <<END\njobtracker.tls.on_loopback = %t\nEND", r.trackers, r.tls))
	log, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), "ready") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() }, nil
		}
	}
	return nil, fmt.Errorf("muster dev: %w\n%s", cmd.Wait(), strings.Join(said, "\n"))
}
