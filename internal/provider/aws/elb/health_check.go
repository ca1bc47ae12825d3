package elb

import (
	"context"
	"maps"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

var healthCheckProperties = []string{
	"HealthCheckEnabled", "HealthCheckProtocol", "HealthCheckPort", "HealthCheckPath", "Matcher",
	"HealthCheckIntervalSeconds", "HealthCheckTimeoutSeconds", "HealthyThresholdCount", "UnhealthyThresholdCount",
}

// setHealthCheck sends the whole check, since some of its defaults depend on its protocol.
func (s service) setHealthCheck(ctx context.Context, e groupEdit) error {
	check := plain.Merge(value.Of(usualHealthCheck(e.Inputs)), api.Pick(e.Inputs, healthCheckProperties...))
	return api.Err(api.Send(ctx, s.ModifyTargetGroup, &elbv2.ModifyTargetGroupInput{TargetGroupArn: &e.ID}, check))
}

// usualHealthCheck returns the check that AWS gives a new group.
func usualHealthCheck(inputs value.Value) map[string]any {
	web := func(path, kind, codes string) map[string]any {
		return map[string]any{"HealthCheckPath": path, "Matcher": map[string]any{kind: codes}}
	}
	check := map[string]any{
		"HealthCheckEnabled": true, "HealthCheckProtocol": "HTTP", "HealthCheckPort": "traffic-port",
		"HealthCheckIntervalSeconds": 30, "HealthCheckTimeoutSeconds": 5, "HealthyThresholdCount": 5, "UnhealthyThresholdCount": 2,
	}
	protocol, probe, kind := inputs.Get("Protocol").Str(), inputs.Get("HealthCheckProtocol").Str(), inputs.Get("TargetType").Str()
	switch {
	case kind == "lambda":
		check = web("/", "HttpCode", "200")
		maps.Copy(check, map[string]any{
			"HealthCheckEnabled": false, "HealthCheckIntervalSeconds": 35, "HealthCheckTimeoutSeconds": 30, "HealthyThresholdCount": 5, "UnhealthyThresholdCount": 5,
		})
	case inputs.Get("ProtocolVersion").Str() == "GRPC":
		maps.Copy(check, web("/AWS.ALB/healthcheck", "GrpcCode", "12"))
	case protocol == "HTTP" || protocol == "HTTPS":
		maps.Copy(check, web("/", "HttpCode", "200"))
	case probe == "HTTPS":
		maps.Copy(check, web("/", "HttpCode", "200-399"))
		check["HealthCheckTimeoutSeconds"] = 10
	case probe == "HTTP" || kind == "alb":
		maps.Copy(check, web("/", "HttpCode", "200-399"))
		check["HealthCheckTimeoutSeconds"] = 6
	default:
		check["HealthCheckProtocol"], check["HealthCheckTimeoutSeconds"] = "TCP", 10
	}
	if protocol == "GENEVE" {
		check["HealthCheckPort"], check["HealthCheckIntervalSeconds"], check["HealthCheckTimeoutSeconds"] = "80", 10, 5
	}
	return check
}
