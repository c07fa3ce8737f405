//go:build interop

package store

// RemoveFrames does what a Trim does after a member has listed these frames.
func RemoveFrames(backend Backend, numbers ...uint64) error {
	return backend.(*zooKeeper).remove(numbers)
}
