// Package sampletest holds a scheduler's commented sample file to its settings.
package sampletest

import (
	"os"
	"reflect"
	"regexp"
	"testing"
)

// Defaults returns a sample with the commented settings switched on that show a default.
func Defaults(t *testing.T, path string) []byte { return uncomment(t, path, `(?m)^#([^ \n][^#\n]*)$`) }

// Everything returns a sample with all commented settings but "include" switched on. It fails the test if the
// sample lacks a key of the settings' struct.
func Everything(t *testing.T, path string, settings any) []byte {
	content := uncomment(t, path, `(?m)^#([^ \n].*)$`)
	keys := map[string]bool{}
	collectKeys(reflect.TypeOf(settings), keys)
	for key := range keys {
		if !regexp.MustCompile(`(?m)(^\[?|[{,] |\.)` + key + `( =|\]|\.)`).Match(content) {
			t.Errorf("%s lacks the key %s", path, key)
		}
	}
	return regexp.MustCompile(`(?m)^include.*`).ReplaceAll(content, nil)
}

func uncomment(t *testing.T, path, pattern string) []byte {
	sample, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(pattern).ReplaceAll(sample, []byte("$1"))
}

func collectKeys(t reflect.Type, keys map[string]bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Map:
		collectKeys(t.Elem(), keys)
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if key := field.Tag.Get("toml"); key != "" {
				keys[key] = true
				collectKeys(field.Type, keys)
			}
		}
	}
}
