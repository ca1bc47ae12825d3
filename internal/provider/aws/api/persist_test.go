package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/smithy-go"

	"anneal/internal/resource"
)

// script is an AWS that gives its replies in turn, and the last one from then on.
type script struct {
	replies      []http.HandlerFunc
	calls        atomic.Int64
	roleDuration atomic.Value
}

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.FormValue("Action") {
	case "GetCallerIdentity":
		fmt.Fprint(w, `<R><GetCallerIdentityResult><Arn>arn:aws:iam::1:root</Arn><Account>1</Account></GetCallerIdentityResult></R>`)
	case "AssumeRole":
		s.roleDuration.Store(r.FormValue("DurationSeconds"))
		fmt.Fprint(w, `<R><AssumeRoleResult><Credentials><AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey>
			<SessionToken>c</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></R>`)
	default:
		s.replies[min(int(s.calls.Add(1)), len(s.replies))-1](w, r)
	}
}

// connect logs in to a script, through a role.
func connect(t *testing.T, replies ...http.HandlerFunc) (*Cloud, *script) {
	s := &script{replies: replies}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	config := filepath.Join(t.TempDir(), "config")
	profile := "[default]\nrole_arn=arn:aws:iam::1:role/r\nsource_profile=keys\n[profile keys]\naws_access_key_id=a\naws_secret_access_key=b\n"
	if err := os.WriteFile(config, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", config)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("HTTPS_PROXY", "http://127.0.0.1:1") // so that a request for AWS itself gets nowhere
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	cloud, err := Connect(t.Context(), Options{Region: "us-east-1", Lag: 100 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	return cloud, s
}

func succeed(http.ResponseWriter, *http.Request) {}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func refuse(status int, code, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		form := "<Response><Errors><Error><Code>%s</Code><Message>%s</Message></Error></Errors></Response>"
		if r.FormValue("Action") == "" {
			form = `{"__type": %q, "message": %q}`
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, form, code, message)
	}
}

func create(ctx context.Context, c *Cloud) error {
	return Err(ec2.NewFromConfig(c.Config).CreateVpc(ctx, nil))
}

func read(ctx context.Context, c *Cloud) error {
	return Err(ec2.NewFromConfig(c.Config).DescribeVpcs(ctx, nil))
}

func release(ctx context.Context, c *Cloud) error {
	return Err(ec2.NewFromConfig(c.Config).ReleaseAddress(ctx, nil))
}

func detach(ctx context.Context, c *Cloud) error {
	return Err(ec2.NewFromConfig(c.Config).DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: new("vol-1")}))
}

func invoke(ctx context.Context, c *Cloud) error {
	return Err(lambda.NewFromConfig(c.Config).Invoke(ctx, &lambda.InvokeInput{FunctionName: new("f")}))
}

func outcomeOf(err error) string {
	switch {
	case err == nil:
		return "done"
	case errors.Is(err, resource.ErrOutcomeUnknown):
		return "unknown"
	case IsNotFound(err):
		return "gone"
	}
	return "failed"
}

func TestWhatIsSentAgain(t *testing.T) {
	for _, test := range []struct {
		name  string
		call  func(context.Context, *Cloud) error
		first http.HandlerFunc // a second request would succeed
		want  string
	}{
		{"create after a 500", create, refuse(500, "InternalError", ""), "unknown"},
		{"create after a dropped connection", create, hangUp, "unknown"},
		{"create that is invalid", create, refuse(400, "InvalidParameterValue", ""), "failed"},
		{"create over a quota", create, refuse(400, "LimitExceededException", ""), "failed"},
		{"create that is throttled", create, refuse(503, "RequestLimitExceeded", ""), "done"},
		{"create in a full zone", create, refuse(500, "InsufficientInstanceCapacity", ""), "done"},
		{"create that names something new", create, refuse(400, "InvalidSubnetID.NotFound", ""), "done"},
		{"create before a gateway shows", create, refuse(400, "Gateway.NotAttached", ""), "done"},
		{"create with a new role", create, refuse(400, "InvalidParameterValue", "Invalid IAM Instance Profile name"), "done"},
		{"create with a token that has just expired", create, refuse(400, "ExpiredToken", ""), "done"},
		{"read after a 500", read, refuse(500, "InternalError", ""), "done"},
		{"read after a dropped connection", read, hangUp, "done"},
		{"read of something gone", read, refuse(400, "InvalidVpcID.NotFound", ""), "gone"},
		{"read at a wrong URL", read, http.NotFound, "failed"},
		{"read at a wrong URL of S3's", read, refuse(404, "NotFound", ""), "failed"},
		{"delete of something gone", release, refuse(400, "InvalidAllocationID.NotFound", ""), "gone"},
		{"delete of a scaling group that is gone", release, refuse(400, "ValidationError", "AutoScalingGroup name not found - null"), "gone"},
		{"delete that is invalid", release, refuse(400, "ValidationError", "1 validation error detected"), "failed"},
		{"create that names a new launch configuration", create, refuse(400, "ValidationError", "Launch configuration name not found - null"), "done"},
		{"create that another service throttles", create, refuse(400, "DependencyThrottle", ""), "done"},
		{"snapshot soon after another", create, refuse(400, "SnapshotCreationPerVolumeRateExceeded", ""), "done"},
		{"snapshot while others are pending", create, refuse(400, "ConcurrentSnapshotLimitExceeded", ""), "done"},
		{"create with a new trust store", create, refuse(400, "TrustStoreNotReady", ""), "done"},
		{"read of the tags of a parameter that is gone", read, refuse(400, "InvalidResourceId", ""), "gone"},
		{"detach of a volume that is detached", detach, refuse(400, "IncorrectState", "Volume 'vol-1' is in the 'available' state."), "gone"},
		{"detach of a volume that is busy", detach, refuse(400, "IncorrectState", "vol-1 is being attached"), "done"},
		{"invoke of a function that is being restored", invoke, refuse(409, "SnapStartNotReadyException", ""), "done"},
		{"invoke of a function that cannot mount", invoke, refuse(408, "EFSMountTimeoutException", ""), "failed"},
		{"invoke of a function that is waking", invoke, refuse(502, "ResourceNotReadyException", ""), "done"},
		{"invoke of a function that cannot start", invoke, refuse(502, "KMSAccessDeniedException", ""), "failed"},
		{"invoke after a 500", invoke, refuse(500, "ServiceException", ""), "unknown"},
	} {
		t.Run(test.name, func(t *testing.T) {
			cloud, server := connect(t, test.first, succeed)
			err := test.call(t.Context(), cloud)
			if sent := server.calls.Load(); outcomeOf(err) != test.want || (sent == 2) != (test.want == "done") {
				t.Errorf("%s after %d requests, want %s: %v", outcomeOf(err), sent, test.want, err)
			}
		})
	}
}

func TestPatienceEndsWithTheCause(t *testing.T) {
	cloud, server := connect(t, refuse(500, "InsufficientInstanceCapacity", "no room"))
	cloud.Lag = 10 * time.Millisecond
	err := create(t.Context(), cloud)
	if outcomeOf(err) != "failed" || server.calls.Load() < 2 || !strings.Contains(err.Error(), "no room") || !strings.Contains(err.Error(), "another zone") {
		t.Errorf("after %d requests: %v", server.calls.Load(), err)
	}
}

func TestAuthFailureIsWaitedOutOnlyForAnAddress(t *testing.T) {
	denied := refuse(400, "AuthFailure", "")
	slowly := func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(20 * time.Millisecond) // longer than a bad signature is borne
		denied(w, r)
	}
	cloud, server := connect(t, denied, slowly, succeed)
	if err := release(t.Context(), cloud); err != nil {
		t.Error(err)
	}
	server.calls.Store(0)
	if err := create(t.Context(), cloud); !Is(err, "AuthFailure") {
		t.Errorf("the create gave %v", err)
	}
}

func TestAWrongClockIsCorrected(t *testing.T) {
	cloud, _ := connect(t, func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Add(time.Hour).UTC()
		w.Header().Set("Date", now.Format(http.TimeFormat))
		if signed, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date")); now.Sub(signed) > 5*time.Minute {
			refuse(400, "RequestExpired", "")(w, r)
		} else {
			succeed(w, r)
		}
	})
	if err := create(t.Context(), cloud); err != nil {
		t.Error(err)
	}
}

func TestAFailedLoginSaysNothingOfTheObject(t *testing.T) {
	cloud, _ := connect(t, succeed)
	cloud.Config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{}, &smithy.OperationError{
			ServiceID: "SSO", OperationName: "GetRoleCredentials", Err: &smithy.GenericAPIError{Code: "ResourceNotFoundException"},
		}
	})
	if err := read(t.Context(), cloud); outcomeOf(err) != "failed" || !strings.Contains(err.Error(), "GetRoleCredentials") {
		t.Errorf("%s: %v", outcomeOf(err), err)
	}
}

func TestARoleIsAssumedForAnHour(t *testing.T) {
	if _, server := connect(t); server.roleDuration.Load() != "3600" {
		t.Errorf("it is assumed for %v seconds", server.roleDuration.Load())
	}
}

func TestAWriteInFlightIsSeenThroughAndNoOtherIsSent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cloud, server := connect(t, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		time.Sleep(20 * time.Millisecond) // for a client that would hang up to do so
		succeed(w, r)
	})
	if err := create(ctx, cloud); err != nil {
		t.Errorf("the write in flight: %v", err)
	}
	if err := create(ctx, cloud); !errors.Is(err, context.Canceled) || server.calls.Load() != 1 {
		t.Errorf("after %d requests, the next write: %v", server.calls.Load(), err)
	}
}
