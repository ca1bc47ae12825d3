package hot

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"anneal/internal/source"
	"anneal/internal/value"
)

// getFile compiles get_file to the text that Heat's client would send: the bytes
// as they are, since one that differs replaces a server.
func getFile(d *builder, site callSite) expr {
	if site.args.Kind != value.KindString {
		return site.broken(mistakef("files are read before anything is evaluated; choose between them with if",
			"the name of the file must be written out, not %s", site.args.Kind))
	}
	path, err := d.files.Locate(d.document.origin(d.path, site.args.Scalar.Str()), site.args.Scalar.Str())
	if err != nil {
		d.report(site.diagnose(err))
		return unknown
	}
	data, ok := d.read(path, site.args.Pos)
	if !ok {
		return unknown
	}
	file, done := d.included[path]
	if !done {
		file = include(data)
		d.included[path] = file
	}
	if file.oddity != "" {
		d.report(source.Warnf(site.args.Pos, "%s %s", path, file.oddity).WithHint("if that is not meant, save it " + file.fix))
	}
	return literal{value.String(file.text)}
}

// included is what get_file gives for a file, and what is odd about it.
type included struct{ text, oddity, fix string }

func include(data []byte) included {
	switch text := string(data); {
	case !utf8.Valid(data):
		return included{base64Lines(data), "is not UTF-8, so get_file gives it in base64", "as UTF-8"}
	case strings.Contains(text, "\x00"):
		return included{text, "holds zero bytes, as UTF-16 does, and get_file keeps them", "as UTF-8"}
	case strings.HasPrefix(text, "\ufeff"):
		return included{text, "starts with a byte-order mark, which get_file keeps", "as UTF-8 without the mark"}
	case strings.Contains(text, "\r"):
		return included{text, "has carriage returns (CRLF line ends), which get_file keeps", "with LF line ends"}
	default:
		return included{text: text}
	}
}

// base64Lines encodes as MIME does, in lines of 76 characters.
func base64Lines(data []byte) string {
	var text []byte
	for line := range slices.Chunk(data, base64.StdEncoding.DecodedLen(76)) {
		text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
	}
	return string(text)
}
