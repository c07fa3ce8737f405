package main

import (
	"errors"
	"os"
	"testing"

	"github.com/muster-mr/muster/mapreduce"
)

func TestIndex(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("a", []byte("To be,\nor not to be\n"), 0o600), os.WriteFile("b", []byte("Être, or?\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := mapreduce.Program{Jobs: mapreduce.Jobs{index}}.Try([]string{"b", "a", "out"}, "mapreduce.job.maps=6")
	got, _ := mapreduce.ReadParts("out")
	if want := "be\ta:2\nnot\ta:1\nor\ta:1 b:1\nto\ta:2\nêtre\tb:1\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
