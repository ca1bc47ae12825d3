package nova

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"
	"unicode"
)

// part is one part of a MIME message, with its body as it is sent.
type part struct {
	header textproto.MIMEHeader
	body   string
}

func textPart(subtype, filename, text string) part {
	charset, encoding := "us-ascii", "7bit"
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || r == '\r' }) {
		charset, encoding, text = "utf-8", "base64", base64.StdEncoding.EncodeToString([]byte(text))
	}
	return part{body: text, header: textproto.MIMEHeader{
		"Content-Type":              {fmt.Sprintf("text/%s; charset=%q", subtype, charset)},
		"Content-Transfer-Encoding": {encoding},
		"Content-Disposition":       {fmt.Sprintf("attachment; filename=%q", filename)},
	}}
}

// splitParts returns the parts of a multipart message untouched. Any other text
// is one part, whose kind cloud-init tells by its first line.
func splitParts(text string) (parts []part, err error) {
	var kind string
	var parameters map[string]string
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err == nil {
		kind, parameters, _ = mime.ParseMediaType(message.Header.Get("Content-Type"))
	}
	if !strings.HasPrefix(kind, "multipart/") {
		return []part{textPart("plain", "", text)}, nil
	}
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		next, err := reader.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the closing boundary is missing
			return parts, nil
		}
		var body []byte
		if err == nil {
			body, err = io.ReadAll(next)
		}
		if err != nil { // its words may quote the text, which may be secret
			return nil, fmt.Errorf("user_data is a multipart message whose part %d lacks a boundary before or after it, or has a bad header", len(parts)+1)
		}
		parts = append(parts, part{next.Header, string(body)})
	}
}

// joinParts writes a multipart message. The same parts always give the same bytes.
func joinParts(parts []part) string {
	boundary := fmt.Sprintf("anneal-%.16x", sha256.Sum256(fmt.Append(nil, parts))) // no text holds its own digest
	var out strings.Builder
	fmt.Fprintf(&out, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n", boundary)
	for _, p := range parts {
		fmt.Fprintf(&out, "\n--%s\n", boundary)
		for _, name := range slices.Sorted(maps.Keys(p.header)) {
			fmt.Fprintf(&out, "%s: %s\n", name, p.header.Get(name))
		}
		fmt.Fprintf(&out, "\n%s", p.body)
	}
	fmt.Fprintf(&out, "\n--%s--\n", boundary)
	return out.String()
}
