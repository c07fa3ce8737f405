package row

import "bytes"

// AppendField appends the value as one field of a line of tab-separated text. Text with a tab or a line break, which
// would end the field or the row, is written as a JSON string. So is text that could be mistaken for such a string.
func (v Value) AppendField(dst []byte) []byte {
	if !v.hasText() || v.Kind == Number {
		return v.AppendText(dst)
	}
	for _, b := range v.Text {
		if b <= '\r' && (b == '\t' || b == '\n' || b == '\r') {
			return AppendJSONString(dst, v.Text)
		}
	}
	if len(v.Text) > 0 && v.Text[0] == '"' && bytes.IndexByte(v.Text, '\\') >= 0 {
		return AppendJSONString(dst, v.Text)
	}
	return append(dst, v.Text...)
}
