package record

import "math"

// Hash continues Hadoop's hash h over data: h = 31*h + signed byte, in 32 bits.
func Hash(h int32, data []byte) int32 {
	for ; len(data) >= 4; data = data[4:] {
		h = h*(31*31*31*31) + (int32(int8(data[0]))*(31*31*31) + int32(int8(data[1]))*(31*31) +
			int32(int8(data[2]))*31 + int32(int8(data[3])))
	}
	for _, b := range data {
		h = 31*h + int32(int8(b))
	}
	return h
}

// Bucket turns a [Hash] into a partition as Hadoop does.
func Bucket(h int32, partitions int) int { return int(uint32(h&math.MaxInt32) % uint32(partitions)) }

// HashPartitioner is Hadoop's default [Partitioner] for text keys.
func HashPartitioner(key []byte, partitions int) int { return Bucket(Hash(1, key), partitions) }
