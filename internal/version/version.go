// Package version names this build of Muster.
package version

// Release is the version of Muster. Packaged builds set it with the linker.
var Release = "0.1.0"
