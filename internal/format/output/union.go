package output

import (
	"bufio"
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/format/parquet"
	"github.com/muster-mr/muster/internal/format/row"
)

// Report is what the commit needs to know of one task's parts. It is stored as part of the attempt's manifest.
type Report struct {
	// File is the name of the task's part in each folder.
	File string `json:"file"`
	// Tables has the columns of each output's parts, by its folder.
	Tables map[string][]column `json:"tables,omitempty"`
	// Partitions says for each partition column whether any row had it.
	Partitions []bool `json:"partitions,omitempty"`
	// IsStandIn means that the main part has no rows, and is wanted only if no other has any.
	IsStandIn bool `json:"standIn,omitempty"`
}

// Report returns the report of a Writer that is closed, or nil if it has nothing to say.
func (w *Writer) Report() *Report {
	for _, t := range w.tables {
		if !t.hasRows || !hasHeader(w.format) && len(w.partitionBy) == 0 {
			continue
		}
		if w.report.Tables == nil {
			w.report.Tables = map[string][]column{}
		}
		w.report.Tables[t.folder] = nil
		if hasHeader(w.format) {
			w.report.Tables[t.folder] = t.columns
		}
	}
	if w.report.Tables == nil && !w.report.IsStandIn {
		return nil
	}
	return &w.report
}

// Union has the columns that all parts of each output must share: every column that any has, in the order in which
// they first came, with the kind that holds all its values.
type Union struct {
	*settings
	tables map[string]*schema
}

// Unite returns the Union of the reports of a job's tasks.
func Unite(p conf.Properties, reports []*Report) (*Union, error) {
	s, err := settingsOf(p)
	if err != nil {
		return nil, err
	}
	u := &Union{s, map[string]*schema{}}
	for _, r := range reports {
		for folder, columns := range r.Tables {
			if u.tables[folder] == nil {
				u.tables[folder] = new(schema)
			}
			for _, c := range columns {
				if _, err := u.tables[folder].add(column{Name: c.Name, Seen: c.Seen}); err != nil {
					return nil, err
				}
			}
		}
	}
	for i, name := range s.partitionBy {
		if len(u.tables) > 0 && !slices.ContainsFunc(reports, func(r *Report) bool { return i < len(r.Partitions) && r.Partitions[i] }) {
			return nil, refusef("--partition-by %s: no row has that column: check its name, or name the fields of the lines in %s", name, conf.OutputColumns.Name())
		}
	}
	return u, nil
}

// Drops reports whether a file of the task with that report is not wanted. A Go job that has written only named
// outputs gets no part at the top, where its columns would be those of a type that the job never used.
func (u *Union) Drops(r *Report, name string) bool {
	return r.IsStandIn && name == r.File && (u.tables[""] != nil || u.declared == nil && len(u.tables) > 0)
}

// Source is a stored part.
type Source interface {
	io.ReaderAt
	Size() int64
	// Close releases what reading has opened.
	io.Closer
}

// Rewrite writes a part again, with other columns. Its result depends only on the part.
type Rewrite func(out io.Writer, part Source) error

// Widen returns what gives a file of the task with that report the columns of the union, or nil if it needs nothing.
func (u *Union) Widen(r *Report, name string) Rewrite {
	folder, _, inFolder := strings.Cut(name, "/")
	folder += "/"
	if !inFolder || strings.Contains(folder, "=") { // The name of an output has its = escaped.
		folder = ""
	}
	own := r.Tables[folder]
	if own == nil || path.Base(name) != r.File {
		return nil
	}
	all := u.tables[folder]
	isSame := func(a, b column) bool {
		return a.Name == b.Name && (u.format == conf.CSVOutput || a.stored() == b.stored())
	}
	if slices.EqualFunc(own, all.columns, isSame) {
		return nil
	}
	return func(out io.Writer, part Source) error { return u.widen(u.streamTo(out), part, all.columns) }
}

// widen takes the part's own columns from the part, so that it does no harm to one that has been widened before.
func (u *Union) widen(out *stream, part Source, columns []column) error {
	if u.format == conf.CSVOutput {
		header := newCSVPart(out, columns, u.forSpreadsheet, new(int64)).line
		return cmp.Or(u.copyCSV(out, part, &header), out.close(true))
	}
	to := newParquetPart(out, widestKinds(columns), u.pageCodec)
	in, err := parquet.Open(part, part.Size(), parquet.Options{})
	if err == nil {
		err = to.copyFrom(in)
	}
	return cmp.Or(err, to.close())
}

// positions returns, for each wanted name, its position among names or -1.
func positions(wanted, names []string) []int {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i + 1
	}
	found := make([]int, len(wanted))
	for i, name := range wanted {
		found[i] = index[name] - 1
	}
	return found
}

func widestKinds(columns []column) []row.Column {
	typed := make([]row.Column, len(columns))
	for i, c := range columns {
		typed[i] = c.stored()
	}
	return typed
}

func (s *settings) streamTo(out io.Writer) *stream {
	return s.openStream(func() (io.WriteCloser, error) { return nopCloser{out}, nil })
}

// copyCSV adds the rows of a part, in the columns of header. If that is empty, the part's own is written and kept there.
func (s *settings) copyCSV(out *stream, part Source, header *[]byte) error {
	in := bufio.NewReaderSize(io.NewSectionReader(part, 0, part.Size()), bufferSize)
	if s.codec != nil {
		plain, err := s.codec.NewReader(in)
		if err != nil {
			return err
		}
		defer plain.Close()
		in = bufio.NewReader(plain)
	}
	own, err := readCSVRow(in, nil)
	if err == nil && len(*header) == 0 {
		*header, err = own, out.Put(own, nil)
	}
	if err != nil {
		return err
	}
	return copyCSVRows(out, in, positions(csvNames(*header), csvNames(own)))
}

// Join writes the parts of a job's committed output as one file of its format. It reads each to its end before the next.
func Join(p conf.Properties, out io.Writer, parts []Source) error {
	s, err := settingsOf(p)
	if err != nil {
		return err
	}
	if len(parts) > 1 && hasHeader(s.format) {
		return s.joinTables(s.streamTo(out), parts)
	}
	buffer := make([]byte, bufferSize)
	for _, part := range parts {
		// The wrapper hides a file's ReadFrom, which would copy in smaller steps.
		_, err := io.CopyBuffer(nopCloser{out}, io.NewSectionReader(part, 0, part.Size()), buffer)
		if err := cmp.Or(err, part.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *settings) joinTables(out *stream, parts []Source) (err error) {
	var header []byte
	var to *parquetPart
	for i := 0; i < len(parts) && err == nil; i++ {
		if s.format == conf.CSVOutput {
			err = cmp.Or(s.copyCSV(out, parts[i], &header), parts[i].Close())
			continue
		}
		var in *parquet.Reader
		in, err = parquet.Open(parts[i], parts[i].Size(), parquet.Options{})
		if err != nil {
			break
		}
		if to == nil {
			to = newParquetPart(out, in.Columns(), s.pageCodec)
		}
		err = cmp.Or(to.copyFrom(in), parts[i].Close())
	}
	if to != nil && err == nil {
		return to.close()
	}
	return cmp.Or(err, out.close(false))
}
