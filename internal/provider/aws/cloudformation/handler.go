package cloudformation

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	mostInvocations = 3 // as Lambda gives an event of CloudFormation's
	longestRun      = 15 * time.Minute
	graceInLags     = 2 // for an answer after the function has returned
)

var errNoFunction = errors.New("its function does not exist")

// handlerError is a failure of the user's function, and not of reaching it.
type handlerError string

func (e handlerError) Error() string { return string(e) }

var (
	// A role's policies may reach the other services later than the role reaches Lambda.
	deniedAccess = regexp.MustCompile(`AccessDenied|UnauthorizedOperation|not authorized|InvalidClientTokenId`)
	signedQuery  = regexp.MustCompile(`\?\S*X-Amz-\S*`)
)

func handlerFailed(format string, args ...any) error {
	return handlerError(signedQuery.ReplaceAllString(fmt.Sprintf(format, args...), "?..."))
}

// answer is what a handler puts at the response URL.
type answer struct {
	Status, Reason     string
	PhysicalResourceID string
	NoEcho             bool
	Data               json.RawMessage
}

func (a *answer) failure() error {
	switch {
	case a.Status == "FAILED":
		return handlerFailed("its handler answered FAILED: %s", cmp.Or(a.Reason, "it gave no reason"))
	case a.Status != "SUCCESS":
		return handlerFailed("its handler's answer has the Status %q; it must be SUCCESS or FAILED", a.Status)
	case a.PhysicalResourceID == "":
		return handlerFailed("its handler's answer has no PhysicalResourceId")
	default:
		return nil
	}
}

func (a *answer) attributes(r request) value.Value {
	data, _ := value.ParseJSON(a.Data) // with none, there are no attributes
	data = data.Transform(func(v value.Value) value.Value { return v.SecretIf(a.NoEcho) })
	return data.With(physicalID, value.String(a.PhysicalResourceID)).With(lastRequest, value.String(r.id))
}

// ask returns the handler's answer. It invokes the function only if no earlier
// invocation has succeeded, and none can still be running.
func (c *custom) ask(ctx context.Context, r request) (*answer, error) {
	for invocation := 1; ; invocation++ {
		earlier, asked, err := c.pending(ctx, r)
		if err != nil || earlier != nil && (earlier.failure() == nil || invocation > 1) {
			return earlier, err
		}
		reply, err := c.invoke(ctx, r, asked)
		again := errors.Is(err, resource.ErrOutcomeUnknown)
		if crash, ok := errors.AsType[handlerError](err); ok && deniedAccess.MatchString(crash.Error()) && invocation < mostInvocations {
			start := time.Now()
			again = c.cloud.Await(ctx, "IAM to spread the function's rights", func() (bool, error) { return time.Since(start) > c.cloud.Lag, nil }) == nil
		}
		if !again || invocation == mostInvocations {
			return reply, err
		}
	}
}

// pending waits out an earlier invocation of the request, and returns any answer that it gave.
func (c *custom) pending(ctx context.Context, r request) (reply *answer, asked bool, err error) {
	due, err := c.box.due(ctx, r)
	if due.IsZero() || err != nil {
		return nil, false, err
	}
	reply, err = c.awaitAnswer(ctx, r, due, "an invocation that may still be running")
	return reply, true, err
}

func (c *custom) awaitAnswer(ctx context.Context, r request, due time.Time, what string) (reply *answer, err error) {
	err = c.cloud.Await(ctx, what, func() (bool, error) {
		overdue := time.Now().After(due)
		reply, err = c.box.answer(ctx, r)
		return reply != nil || overdue, err
	})
	return reply, err
}

func (c *custom) invoke(ctx context.Context, r request, askedBefore bool) (*answer, error) {
	token, allowed := r.Inputs.Get("ServiceToken").Str(), time.Duration(r.Inputs.Get("ServiceTimeout").Int())*time.Second
	runsFor, err := c.timeoutOf(ctx, token)
	if err != nil {
		return nil, err
	}
	start, grace := time.Now(), graceInLags*c.cloud.Lag
	responseURL, err := c.box.expect(ctx, r, start.Add(max(runsFor, allowed)+grace))
	if err != nil {
		return nil, err
	}

	resource.Waiting(ctx, "its function")
	out, err := c.lambda.Invoke(ctx, &lambda.InvokeInput{FunctionName: &token, Payload: c.event(r, responseURL)},
		func(o *lambda.Options) { o.HTTPClient = c.cloud.WaitingFor(runsFor) })
	if errors.Is(err, resource.ErrOutcomeUnknown) || ctx.Err() != nil {
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	var reply *answer
	switch {
	case err != nil && !askedBefore: // the handler has never run, so a delete has nothing to ask of it
		return nil, errors.Join(err, c.box.discard(ctx, r))
	case err != nil:
	case out.FunctionError != nil:
		if reply, err = c.box.answer(ctx, r); reply == nil && err == nil {
			err = crash(out.Payload)
		}
	default:
		due := time.Now().Add(grace)
		if allowed > 0 {
			due = start.Add(allowed)
		}
		if reply, err = c.awaitAnswer(ctx, r, due, "its handler's answer"); reply == nil && err == nil {
			err = handlerFailed("its handler returned without an answer to the ResponseURL; if it answers later, set ServiceTimeout")
		}
	}
	if reply == nil && ctx.Err() == nil {
		return nil, errors.Join(err, c.box.setDue(ctx, r, start)) // no later run need wait for it
	}
	return reply, err
}

// timeoutOf returns how long a function may run. One in another account may let itself be invoked, and no more.
func (c *custom) timeoutOf(ctx context.Context, token string) (time.Duration, error) {
	function, err := c.lambda.GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: &token})
	switch {
	case api.IsNotFound(err):
		return 0, fmt.Errorf("%w: %s", errNoFunction, token)
	case api.Is(err, "AccessDeniedException"):
		return longestRun, nil
	case err != nil:
		return 0, err
	default:
		return time.Duration(aws.ToInt32(function.Timeout)) * time.Second, nil
	}
}

func crash(payload []byte) error {
	var report struct{ ErrorType, ErrorMessage string }
	if json.Unmarshal(payload, &report) != nil || report.ErrorType == "" {
		return handlerFailed("its handler crashed: %s", cmp.Or(report.ErrorMessage, string(payload)))
	}
	return handlerFailed("its handler crashed: %s: %s", report.ErrorType, report.ErrorMessage)
}

func (c *custom) event(r request, responseURL string) []byte {
	event := value.Of(map[string]any{
		"RequestType": r.kind, "RequestId": r.id, "ResponseURL": responseURL, "ServiceToken": r.Inputs.Get("ServiceToken"),
		"StackId":      c.cloud.ARN("cloudformation", "stack/"+r.Stack.Name+"/"+r.Stack.ID),
		"ResourceType": r.Type, "LogicalResourceId": r.Label, "PhysicalResourceId": r.physicalID,
		"ResourceProperties": asText(r.Inputs), "OldResourceProperties": asText(r.before),
	})
	event = api.Pick(event, event.Keys()...) // less what this kind of request lacks
	return []byte(*api.Document(event))
}

// asText gives a handler its numbers as CloudFormation does.
func asText(v value.Value) value.Value {
	if v.IsNumber() {
		return value.String(value.Text(v))
	}
	return v.Transform(asText)
}
