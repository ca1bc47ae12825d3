package builtin

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const unserved = "this handle's URL is final, but anneal does not serve it yet, so a signal sent to it fails"

var signalTransports = []any{"CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "ZAQAR_SIGNAL"}

type waitHandle struct{ signalled }

var waitHandleSchema = resource.Schema{
	Name:      "OS::Heat::WaitConditionHandle",
	Doc:       "A secret address for a guest to report to. It is final, but anneal does not serve it yet.",
	Signalled: true,
	Caveat:    unserved,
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
	Unbuildable: func(inputs value.Value) string {
		if inputs.Get("signal_transport").Str() == "ZAQAR_SIGNAL" {
			return "anneal makes no Zaqar queues; choose another signal_transport"
		}
		return ""
	},
}

func (waitHandle) Schema() *resource.Schema { return &waitHandleSchema }

func (waitHandle) Attributes(obj resource.Object, at resource.Place) value.Value {
	to := receiver{obj, at}
	signal := func(url string) value.Value {
		return value.Null.With("signal", to.secret(value.PythonJSON(value.Null.With("alarm_url", value.String(url)), false)))
	}
	switch obj.Inputs.Get("signal_transport").Str() {
	case "TOKEN_SIGNAL":
		command := fmt.Sprintf("curl -i -X POST -H 'X-Auth-Token: %s' -H 'Content-Type: application/json' -H 'Accept: application/json' %s",
			to.token(), shellescape.Quote(to.endpoint()))
		return value.Of(map[string]any{
			"curl_cli": to.secret(command), "endpoint": to.secret(to.endpoint()), "token": to.secret(to.token()), "signal": "null",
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
	Doc:        "A handle whose reference is its secret URL. It is final, but anneal does not serve it yet.",
	Signalled:  true,
	Caveat:     unserved,
	Attributes: []resource.Attribute{showAttribute},
	Reference:  func(_, attributes value.Value) value.Value { return attributes.Get("url") },
}

func (urlHandle) Schema() *resource.Schema { return &urlHandleSchema }

func (urlHandle) Attributes(obj resource.Object, at resource.Place) value.Value {
	to := receiver{obj, at}
	return value.Null.With("url", to.secret(to.alarmURL()))
}

type waitCondition struct{}

var waitConditionSchema = resource.Schema{
	Name: "OS::Heat::WaitCondition",
	Doc:  "Waits until guests report to a handle. It validates and plans, but anneal cannot build it yet.",
	Properties: []resource.Property{
		{Name: "handle", Doc: "A reference to the handle.", Type: resource.String, Required: true},
		{Name: "timeout", Doc: "Seconds to wait.", Type: resource.Number, Required: true, Check: resource.Between(1, 43200)},
		{Name: "count", Doc: "How many reports of success to wait for.", Type: resource.Integer, Default: 1, Check: resource.AtLeast(1), OnChange: resource.Update},
	},
	Attributes: []resource.Attribute{{Name: "data", Doc: "JSON text with the data of each report, by its id."}, showAttribute},
	Unbuildable: func(value.Value) string {
		return "it waits for a signal, which anneal cannot receive yet; to go on without waiting, map its type to OS::Heat::None in resource_registry"
	},
}

func (waitCondition) Schema() *resource.Schema { return &waitConditionSchema }

func (waitCondition) Attributes(resource.Object, resource.Place) value.Value {
	return value.Null.With("data", value.Unknown())
}
