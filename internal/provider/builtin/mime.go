package builtin

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"anneal/internal/value"
)

// mimePart is one text of a message.
type mimePart struct{ subtype, filename, body string }

// joinMessage lays the parts out as Python's email package does, except that the
// boundary is not random: no text holds its own digest.
func joinMessage(parts []mimePart) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.String()
	}
	digest := sha256.Sum256([]byte(strings.Join(texts, "")))
	boundary := fmt.Sprintf("===============%019d==", binary.BigEndian.Uint64(digest[:])>>1)
	return fmt.Sprintf("Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n\n--%[1]s\n%s\n--%[1]s--\n",
		boundary, strings.Join(texts, "\n--"+boundary+"\n"))
}

var (
	toLineFeeds   = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	quotedInParam = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

func (p mimePart) String() string {
	charset, encoding, body := "us-ascii", "7bit", toLineFeeds.Replace(p.body)
	if !isASCII(p.body) {
		var lines []byte
		for line := range slices.Chunk([]byte(p.body), base64.StdEncoding.DecodedLen(76)) {
			lines = append(base64.StdEncoding.AppendEncode(lines, line), '\n')
		}
		charset, encoding, body = "utf-8", "base64", string(lines)
	}
	header := fmt.Sprintf("Content-Type: text/%s; charset=%q\nMIME-Version: 1.0\nContent-Transfer-Encoding: %s\n", p.subtype, charset, encoding)
	switch {
	case !isASCII(p.filename):
		header += "Content-Disposition: " + mime.FormatMediaType("attachment", map[string]string{"filename": p.filename}) + "\n"
	case p.filename != "":
		header += `Content-Disposition: attachment; filename="` + quotedInParam.Replace(p.filename) + "\"\n"
	}
	return header + "\n" + body
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// splitMessage returns the parts of a multipart message, and none for other text.
// Its errors repeat none of the text, which may be secret.
func splitMessage(text string) ([]mimePart, error) {
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		return nil, nil //nolint:nilerr // it is no message at all
	}
	kind, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	if !strings.HasPrefix(kind, "multipart/") {
		return nil, nil
	}
	var parts []mimePart
	for reader := multipart.NewReader(message.Body, params["boundary"]); ; {
		next, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the message was cut short
			return parts, nil
		}
		if err != nil {
			return nil, errors.New("this MIME message has a malformed boundary or header")
		}
		part, err := readPart(next)
		if err != nil {
			return nil, err
		}
		if len(next.Header) > 0 || part.body != "" { // a message of no parts is written with a blank one
			parts = append(parts, part)
		}
	}
}

func readPart(part *multipart.Part) (mimePart, error) {
	var body io.Reader = part
	if strings.EqualFold(part.Header.Get("Content-Transfer-Encoding"), "base64") {
		body = base64.NewDecoder(base64.StdEncoding, part)
	}
	text, err := io.ReadAll(body)
	kind, _, _ := strings.Cut(strings.ToLower(part.Header.Get("Content-Type")), ";") // one made of a filename may not parse
	_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	major, subtype, _ := strings.Cut(strings.TrimSpace(kind), "/")
	switch {
	case err != nil:
		return mimePart{}, errors.New("this MIME message has a part that is cut short or badly encoded")
	case major == "multipart":
		return mimePart{}, errors.New("this MIME message has a part with parts of its own")
	case subtype == "" || strings.Contains(subtype, "/"):
		subtype = "plain"
	}
	return mimePart{subtype, disposition["filename"], string(text)}, fitsHeader(value.String(disposition["filename"]))
}
