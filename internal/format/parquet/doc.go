// Package parquet reads and writes Parquet files as rows.
//
// It takes the file's structures, Thrift and bit packing from parquet-go, but walks the pages itself. That library's
// own reader and writer would cost every process their start-up time, and they decode a page whole, to whatever size
// it claims. Here every claimed size is checked against a limit first.
package parquet

// magic starts and ends a file. One with an encrypted footer has encryptedMagic instead.
const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
)

const secondsADay = 24 * 60 * 60
