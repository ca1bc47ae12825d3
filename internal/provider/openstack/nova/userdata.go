package nova

import (
	"context"
	"encoding/base64"
	"fmt"

	"github.com/google/uuid"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// The values of user_data_format.
const (
	cfnTools       = "HEAT_CFNTOOLS"
	raw            = "RAW"
	softwareConfig = "SOFTWARE_CONFIG"
)

const transportProperty = "software_config_transport"

func formatOf(inputs value.Value) string { return inputs.Get("user_data_format").Str() }

// embedConfig puts a config's text in the place of its id, in the formats in which Heat does.
func embedConfig(inputs value.Value, content func(id value.Value) value.Value) value.Value {
	if formatOf(inputs) == cfnTools || inputs.Get("user_data").IsZero() {
		return inputs
	}
	return inputs.With("user_data", content(inputs.Get("user_data")))
}

// userData returns what Nova is sent as user_data, or null for none.
func userData(obj resource.Object) (value.Value, error) {
	if err := checkEmbedded(obj.Inputs); err != nil {
		return value.Null, err
	}
	return encodeUserData(obj)
}

func encodeUserData(obj resource.Object) (value.Value, error) {
	given := obj.Inputs.Get("user_data")
	text, secret := given.Str(), given.IsSecret()
	var err error
	switch formatOf(obj.Inputs) {
	case cfnTools:
		text, secret = wrapForCfnTools(text, obj.Metadata), secret || obj.Metadata.HasSecret()
	case softwareConfig:
		settings := value.Map(append(obj.Metadata.Get(agentKey).Entries(), AgentSettings(obj).Entries()...)...)
		initData := obj.Metadata.With("deployments", value.List()).With(agentKey, settings)
		text, err = wrapForAgent(text, value.PythonJSON(initData, false))
		secret = secret || initData.HasSecret()
	}
	if text == "" {
		return value.Null, err
	}
	return value.String(base64.StdEncoding.EncodeToString([]byte(text))).SecretIf(secret), err
}

const agentKey = "os-collect-config"

func hasAgent(inputs value.Value) bool {
	return value.MayEqual(inputs.Get("user_data_format"), value.String(softwareConfig))
}

// Prepare makes the secret with which a guest's agent polls for deployments.
func (*server) Prepare(_ context.Context, obj resource.Object) (value.Value, error) {
	if !hasAgent(obj.Inputs) {
		return value.Null, nil
	}
	return resource.NewSecret(), nil
}

// AgentSettings tells a guest's os-collect-config where to look for work. Whatever the
// transport, that is a plain URL, since the others need a Keystone user for each server.
func AgentSettings(obj resource.Object) value.Value {
	if formatOf(obj.Inputs) != softwareConfig {
		return value.Map()
	}
	address := value.String(obj.SecretURL("metadata", obj.Stack.ID, obj.Name)).AsSecret()
	return value.Of(map[string]any{"collectors": []string{"ec2", "request", "local"}, "request": map[string]any{"metadata_url": address}})
}

func validateUserData(in value.Value) []resource.Problem {
	const most = 65535
	encoded, err := encodeUserData(resource.Object{Inputs: in})
	if err != nil {
		return plain.Problem("user_data", err.Error(), "correct it, or send it as it is with user_data_format RAW")
	}
	if size := len(encoded.Str()); size > most {
		return plain.Problem("user_data", fmt.Sprintf("user_data takes %d bytes once encoded, and Nova allows %d", size, most),
			"shorten it, or have it download the rest")
	}
	return nil
}

// checkEmbedded refuses an id that is still there once configs have been embedded.
func checkEmbedded(inputs value.Value) error {
	given := inputs.Get("user_data")
	isID := uuid.Validate(given.Str()) == nil
	if format := formatOf(inputs); !isID || format != raw && format != softwareConfig {
		return nil
	}
	return fmt.Errorf("user_data is %s, which is the id of no config in this stack, so the guest would get that id in place of a text: "+
		"declare the config in the template, or pass its text", given)
}

func unbuildableServer(in value.Value) string {
	if err := checkEmbedded(in); err != nil {
		return err.Error()
	}
	if transport := in.Get(transportProperty); formatOf(in) == softwareConfig && transport.Str() == "ZAQAR_MESSAGE" {
		return fmt.Sprintf("%s %s needs a Zaqar queue for deployments, and anneal makes none: remove the property", transportProperty, transport)
	}
	return ""
}

func userDataWarnings(in value.Value) []resource.Problem {
	given := in.Get("user_data")
	isID := uuid.Validate(given.Str()) == nil || given.IsUnknown() && given.Identity() != nil
	if formatOf(in) == cfnTools && isID {
		return plain.Problem("user_data", "the guest gets this id itself, as it would from Heat, and not the text of a config", "set user_data_format to RAW")
	}
	return nil
}
