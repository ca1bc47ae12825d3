package nova

import (
	"errors"
	"net/url"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/value"
)

// storeHandler teaches cloud-init to put texts where scripts written for Heat look for them.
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

// linkTools gives an image's cfn tools the paths under /opt/aws/bin by which scripts call them.
const linkTools = `#!/bin/sh
if command -v cfn-create-aws-symlinks >/dev/null; then
    cfn-create-aws-symlinks || true
fi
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

// initDataFile holds the resource's metadata, for cfn-init and the deployment agent.
const initDataFile = "cfn-init-data"

var preamble = []part{textPart("cloud-boothook", "boothook.sh", linkTools), textPart("part-handler", "part-handler.py", storeHandler)}

// wrapForCfnTools gives the HEAT_CFNTOOLS format, or "" if there is nothing to tell the guest.
func wrapForCfnTools(text string, metadata value.Value) string {
	if text == "" && metadata.IsZero() {
		return ""
	}
	parts := []part{textPart("x-cfninitdata", "cfn-userdata", text), textPart("x-shellscript", "run-cfn-userdata", runStored)}
	if !metadata.IsZero() {
		parts = append(parts, textPart("x-cfninitdata", initDataFile, value.PythonJSON(metadata, false)))
	}
	return joinParts(slices.Concat(preamble, parts))
}

// wrapForAgent gives the SOFTWARE_CONFIG format.
func wrapForAgent(text, initData string) (string, error) {
	if config, err := value.ParseJSON([]byte(text)); err == nil && !config.Get("ignition").Get("version").IsZero() {
		return addToIgnition(config, initData)
	}
	parts, err := splitParts(text)
	if err != nil {
		return "", err
	}
	return joinParts(slices.Concat(preamble, parts, []part{textPart("x-cfninitdata", initDataFile, initData)})), nil
}

func addToIgnition(config value.Value, initData string) (string, error) {
	storage := config.Get("storage")
	if !storage.IsNull() && storage.Kind() != value.KindMap || storage.Has("files") && storage.Get("files").Kind() != value.KindList {
		return "", errors.New(`user_data is an Ignition config, in which "storage" must be a map and its "files" a list`)
	}
	files, root := storage.Get("files").Items(), api.Fields{"name": "root"}
	for _, folder := range []string{"/var/lib/heat-cfntools/", "/var/lib/cloud/data/"} {
		files = append(files, value.Of(api.Fields{
			"filesystem": "root", "path": folder + initDataFile, "mode": 0o640, "user": root, "group": root,
			"contents": api.Fields{"source": "data:," + url.PathEscape(initData), "verification": api.Fields{}},
		}))
	}
	return value.PythonJSON(config.With("storage", storage.With("files", value.List(files...))), false), nil
}
