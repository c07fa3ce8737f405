//go:build !linux

package protocol

func useHugePages() {}
