// Package muster holds the source that scaffolded jobs and schedulers are built against. It lies at the
// root because a package can embed only what is beneath it.
package muster

import "embed"

// Source holds the public packages of jobs and schedulers, and at least all that they import.
//
//go:embed LICENSE conf/*.go mapreduce taskscheduler plugins/*/*.go plugins/internal/*/*.go
//go:embed jobtracker/core/*.go jobtracker/pluginhost/*.go simulator/virtual/*.go
//go:embed internal/*/*.go internal/*/*/*.go internal/*/*/*/*.go internal/*/*/*.s
var Source embed.FS
