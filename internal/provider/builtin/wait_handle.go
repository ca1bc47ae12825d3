package builtin

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/resource"
	"anneal/internal/value"
)

var signalTransports = []any{"CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "ZAQAR_SIGNAL"}

type waitHandle struct{ signalled }

var waitHandleSchema = resource.Schema{
	Name:      "OS::Heat::WaitConditionHandle",
	Doc:       "A secret address for a guest to report to.",
	Signalled: resource.Always,
	Properties: []resource.Property{{
		Name: "signal_transport", Doc: "How the guest reports. `ZAQAR_SIGNAL` is refused.",
		Type: resource.String, Default: "TOKEN_SIGNAL", Allowed: append([]any{"TOKEN_SIGNAL"}, signalTransports...),
	}},
	Attributes: []resource.Attribute{
		{Name: "curl_cli", Doc: "For `TOKEN_SIGNAL`, a command that reports success. Append `--data-binary` and JSON to say more."},
		{Name: "endpoint", Doc: "For `TOKEN_SIGNAL`, the URL to post to."},
		{Name: "token", Doc: "For `TOKEN_SIGNAL`, what to send as `X-Auth-Token`."},
		{Name: "signal", Doc: "For other transports, JSON text whose `alarm_url` needs no credentials."},
		showAttribute,
	},
	Unbuildable: needsZaqar,
}

func needsZaqar(inputs value.Value) string {
	if inputs.Get("signal_transport").Str() == "ZAQAR_SIGNAL" {
		return "anneal makes no Zaqar queues; choose another signal_transport"
	}
	return ""
}

func (waitHandle) Schema() *resource.Schema { return &waitHandleSchema }

func (waitHandle) Attributes(obj resource.Object, at resource.Place) value.Value {
	to := addressee{obj, at}
	signal := func(url string) value.Value {
		return value.Null.With("signal", to.secret(value.PythonJSON(value.Null.With("alarm_url", value.String(url)), false)))
	}
	switch obj.Inputs.Get("signal_transport").Str() {
	case "TOKEN_SIGNAL":
		command := fmt.Sprintf("curl -i -X POST -H 'X-Auth-Token: %s' -H 'Content-Type: application/json' -H 'Accept: application/json' %s",
			to.Private.Str(), shellescape.Quote(to.endpoint()))
		return value.Of(map[string]any{
			"curl_cli": to.secret(command), "endpoint": to.secret(to.endpoint()), "token": to.secret(to.Private.Str()), "signal": "null",
		})
	case "CFN_SIGNAL", "TEMP_URL_SIGNAL":
		return signal(to.alarmURL())
	case "HEAT_SIGNAL":
		return signal(to.signalURL())
	case "NO_SIGNAL":
		return value.Null.With("signal", value.String("{}"))
	default:
		return value.Unknown().AsSecret()
	}
}

type urlHandle struct{ signalled }

var urlHandleSchema = resource.Schema{
	Name:       "OS::Heat::UpdateWaitConditionHandle",
	Doc:        "A handle whose reference is its secret URL.",
	Signalled:  resource.Always,
	Attributes: []resource.Attribute{showAttribute},
	Reference:  func(_, attributes value.Value) value.Value { return attributes.Get("url") },
}

func (urlHandle) Schema() *resource.Schema { return &urlHandleSchema }

func (urlHandle) Attributes(obj resource.Object, at resource.Place) value.Value {
	to := addressee{obj, at}
	return value.Null.With("url", to.secret(to.alarmURL()))
}

func isHandle(typeName string) bool {
	return typeName == waitHandleSchema.Name || typeName == urlHandleSchema.Name
}
