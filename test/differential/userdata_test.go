//go:build differential

package differential

import (
	"encoding/base64"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
)

const userDataField = "OS-EXT-SRV-ATTR:user_data"

// glue names the parts that Heat or anneal puts around a template's own.
var glue = []string{
	"cloud-config", "boothook.sh", "part-handler.py", "loguserdata.py", "cfn-metadata-server", "cfn-boto-cfg", "run-cfn-userdata",
}

// decodeUserData returns the parts that come from the template, or nil if there are none.
func decodeUserData(encoded string) any {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return encoded
	}
	parts := partsOf(string(text))
	if parts == nil {
		return string(text)
	}
	if named := func(p any) bool { return asObject(p).text("file") == "part-handler.py" }; !slices.ContainsFunc(parts, named) {
		return parts
	}
	parts = slices.DeleteFunc(parts, func(p any) bool {
		part := asObject(p)
		return slices.Contains(glue, part.text("file")) || part.text("file") == "cfn-userdata" && part.text("body") == ""
	})
	if len(parts) == 0 {
		return nil
	}
	return parts
}

// partsOf returns nil for anything but a whole multipart message.
func partsOf(text string) (parts []any) {
	message, err := mail.ReadMessage(strings.NewReader(text))
	if err != nil {
		return nil
	}
	_, parameters, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	for reader := multipart.NewReader(message.Body, parameters["boundary"]); ; {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the message is cut short
			return parts
		} else if err != nil {
			return nil
		}
		var content io.Reader = part
		if part.Header.Get("Content-Transfer-Encoding") == "base64" {
			content = base64.NewDecoder(base64.StdEncoding, part)
		}
		body, err := io.ReadAll(content)
		if err != nil {
			return nil
		}
		kind, _, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		parts = append(parts, object{"type": kind, "file": disposition["filename"], "body": string(body)})
	}
}
