package nova

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// userData returns what Nova is sent as user_data, or null for none.
func userData(inputs value.Value) value.Value {
	given := inputs.Get("user_data")
	text := given.Str()
	if text == "" {
		return value.Null
	}
	if inputs.Get("user_data_format").Str() != "RAW" {
		text = wrapForCloudInit(text)
	}
	return value.String(base64.StdEncoding.EncodeToString([]byte(text))).SecretIf(given.IsSecret())
}

func validateUserData(in value.Value) []resource.Problem {
	const most = 65535
	format := in.Get("user_data_format")
	if format.Str() == "SOFTWARE_CONFIG" {
		return plain.Problem("user_data_format", `user_data_format "SOFTWARE_CONFIG" is not supported`, noAgent)
	}
	if size := len(userData(in).Str()); size > most && !format.IsUnknown() {
		return plain.Problem("user_data", fmt.Sprintf("user_data takes %d bytes once encoded, and Nova allows %d", size, most),
			"shorten it, or have it download the rest")
	}
	return nil
}

// storeHandler teaches cloud-init to put the text where scripts written for Heat look for it.
const storeHandler = `#part-handler
import os

def list_types():
    return ["text/x-cfninitdata"]

def handle_part(data, ctype, filename, payload):
    if ctype not in list_types():
        return
    if not isinstance(payload, bytes):
        payload = payload.encode("utf-8")
    for folder in ("/var/lib/heat-cfntools", "/var/lib/cloud/data"):
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
        with os.fdopen(os.open(os.path.join(folder, filename), flags, 0o700), "wb") as out:
            out.write(payload)
`

// runStored leaves the log and the file of completion that such scripts expect too.
const runStored = `#!/bin/sh
stored=/var/lib/heat-cfntools/cfn-userdata
log=/var/log/heat-provision.log
if [ "$(head -c 2 "$stored")" = '#!' ]; then
    (umask 077 && : >>"$log")
    "$stored" >>"$log" 2>&1 || exit
fi
touch /var/lib/heat-cfntools/provision-finished
`

// wrapForCloudInit gives the HEAT_CFNTOOLS format. The same text always gives the same bytes.
func wrapForCloudInit(text string) string {
	boundary := fmt.Sprintf("anneal-%.16x", sha256.Sum256([]byte(text))) // no text holds its own digest
	var out strings.Builder
	fmt.Fprintf(&out, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n", boundary)
	for _, part := range []struct{ subtype, filename, body string }{
		{"part-handler", "part-handler.py", storeHandler},
		{"x-cfninitdata", "cfn-userdata", text},
		{"x-shellscript", "run-cfn-userdata", runStored},
	} {
		charset, encoding, body := "us-ascii", "7bit", part.body
		if strings.ContainsFunc(body, func(r rune) bool { return r > unicode.MaxASCII || r == '\r' }) {
			charset, encoding, body = "utf-8", "base64", base64.StdEncoding.EncodeToString([]byte(body))
		}
		fmt.Fprintf(&out, "\n--%s\nContent-Type: text/%s; charset=%q\nContent-Transfer-Encoding: %s\n", boundary, part.subtype, charset, encoding)
		fmt.Fprintf(&out, "Content-Disposition: attachment; filename=%q\n\n%s", part.filename, body)
	}
	fmt.Fprintf(&out, "\n--%s--\n", boundary)
	return out.String()
}
