package streaming

import (
	"errors"
	"sync"

	"github.com/muster-mr/muster/conf"
	"github.com/muster-mr/muster/internal/base/mr"
	"github.com/muster-mr/muster/internal/datapath/record"
	"github.com/muster-mr/muster/internal/format"
	"github.com/muster-mr/muster/internal/streaming/step"
)

func (a *attempt) runMap(in *format.Reader, out record.Sink) error {
	if a.mapper.Kind == step.Command {
		return a.mapByCommand(in, out)
	}
	return a.mapByClass(in, out)
}

func (a *attempt) mapByClass(in *format.Reader, out record.Sink) error {
	var joined []byte
	for {
		line, ok := in.Next()
		if !ok {
			return nil
		}
		key, value := in.KeyValue(line)
		if a.mapper.Kind == step.Selection {
			if in.Format() != conf.TextInput && in.Shape() != format.Complete {
				joined = append(append(joined[:0], key...), value...) // Hadoop puts nothing between them
				line = joined
			}
			key, value = a.mapper.Selector.Select(line)
			if key == nil {
				key, value = value, nil
			}
			if value == nil {
				value = []byte{}
			}
		}
		if err := out.Put(key, value); err != nil {
			return err
		}
	}
}

// mapByCommand starts the mapper for each file of the split. A mapper thus sees what it would under
// Hadoop, however the files were packed into maps: its file's name, a number of its own and a fresh folder.
func (a *attempt) mapByCommand(in *format.Reader, out record.Sink) error {
	p := protocolOf(mr.Map, a.props)
	inputFormat := conf.InputFormat.Get(a.props)
	// A whole file has no mark at its end, and a local copy lasts only until the next file is opened.
	perFile := inputFormat != conf.CombineInput && conf.StreamMapperPerFile.Get(a.props) || format.HasWholeFiles(a.Task.Split, a.props)
	if perFile {
		a.id = a.id.ofFile(a.Task.Split, 0, 0)
	}
	env, err := a.environment()
	if err != nil {
		return err
	}
	write := func(f *feeder) error {
		for {
			if err := a.senderFor(in)(in, f); err != nil {
				return err
			}
			if perFile || !in.NextPiece() {
				return in.Err()
			}
		}
	}
	envOf := sync.OnceValue(a.fileEnvironments)
	for first := true; in.NextPiece(); first = false {
		if !first {
			if err := a.RenewFolder(); err != nil {
				return err
			}
		}
		if piece, member := in.Position(); perFile && piece+member > 0 {
			env = envOf()(a.id.ofFile(a.Task.Split, piece, member))
		}
		piece := in.Piece()
		err := a.run(&a.mapper, &p, withPiece(env, piece), out, write)
		if failure, ok := errors.AsType[*mr.Failure](err); ok && perFile && failure.Input == "" {
			failure.Input = piece.Describe()
		}
		if err != nil || !perFile {
			return err
		}
	}
	return nil
}

// senderFor returns the function that writes the records of the current piece to the mapper.
func (a *attempt) senderFor(in *format.Reader) func(*format.Reader, *feeder) error {
	inputFormat, shape := in.Format(), in.Shape()
	ignoreKey := inputFormat == conf.TextInput && shape == format.Line
	if conf.StreamIgnoreKey.IsSet(a.props) {
		ignoreKey = conf.StreamIgnoreKey.Get(a.props)
	}
	switch {
	case shape == format.Content:
		return sendContent
	case shape == format.Complete:
	case !ignoreKey:
		return sendRecords
	case inputFormat == conf.KeyValueInput || shape == format.Pair:
		return sendValues
	}
	return sendLines
}

// sendLines sends the current piece's records. Where the file already holds them as plain lines, it sends whole
// blocks without looking at each.
func sendLines(in *format.Reader, f *feeder) error {
	for {
		var err error
		if block := in.Block(); len(block) > 0 {
			err = f.lines(block)
		} else if line, ok := in.NextInPiece(); ok {
			err = f.line(line, "", nil)
		} else {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func sendContent(in *format.Reader, f *feeder) error {
	return eachRecord(in, func(_, content []byte) error { return f.send(content) })
}

func sendRecords(in *format.Reader, f *feeder) error { return eachRecord(in, f.Put) }

func sendValues(in *format.Reader, f *feeder) error {
	return eachRecord(in, func(_, value []byte) error { return f.line(value, "", nil) })
}

func eachRecord(in *format.Reader, put func(key, value []byte) error) error {
	for {
		line, ok := in.NextInPiece()
		if !ok {
			return nil
		}
		if err := put(in.KeyValue(line)); err != nil {
			return err
		}
	}
}
