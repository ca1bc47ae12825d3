package awslab

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The codes, statuses and messages here are those of each service's API reference.

// ErrDropped is a connection that broke.
var ErrDropped = errors.New("the connection was dropped")

// Refuse answers a call with an error in its service's protocol.
func Refuse(call Call, status int, code, message string) (*http.Response, error) {
	header, detail := http.Header{"Content-Type": {"text/xml"}}, fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
	body := "<ErrorResponse>" + detail + "<RequestId>injected</RequestId></ErrorResponse>"
	switch {
	case call.Service == "ec2":
		body = "<Response><Errors>" + detail + "</Errors><RequestID>injected</RequestID></Response>"
	case call.Service == "s3":
		body = detail
	case call.Service == "lambda" || call.Request.Header.Get("X-Amz-Target") != "":
		header = http.Header{"Content-Type": {"application/json"}, "X-Amzn-Errortype": {code}}
		body = fmt.Sprintf(`{"__type": %q, "message": %q}`, code, message)
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body)), ContentLength: -1, Request: call.Request}, nil
}

// Injected counts how often a fault has struck, so that a test can see that it did.
type Injected struct{ atomic.Int64 }

func (i *Injected) refuse(call Call, status int, code, message string) (*http.Response, error) {
	i.Add(1)
	return Refuse(call, status, code, message)
}

// Throttle turns away one call in every few.
func (i *Injected) Throttle(every int64) Fault {
	var calls atomic.Int64
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		switch {
		case calls.Add(1)%every != 0:
			return forward()
		case call.Service == "ec2":
			return i.refuse(call, http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded.")
		case call.Service == "s3":
			return i.refuse(call, http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
		case call.Service == "lambda":
			return i.refuse(call, http.StatusTooManyRequests, "TooManyRequestsException", "Rate exceeded")
		case call.Service == "route53" && call.Write:
			return i.refuse(call, http.StatusBadRequest, "PriorRequestNotComplete", "The request was rejected because Route 53 was still processing a prior request.")
		default:
			return i.refuse(call, http.StatusBadRequest, "Throttling", "Rate exceeded")
		}
	}
}

// SlowRoles keeps each new role and instance profile from Lambda and EC2 for a while.
func (i *Injected) SlowRoles(delay time.Duration) Fault {
	var role, profile atomic.Int64 // when the last was made
	isNew := func(made *atomic.Int64) bool { return time.Since(time.Unix(0, made.Load())) < delay }
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		switch {
		case call.Operation == "CreateRole":
			role.Store(time.Now().UnixNano())
		case call.Operation == "AddRoleToInstanceProfile":
			profile.Store(time.Now().UnixNano())
		case call.Service == "lambda" && call.Write && strings.Contains(call.Body, `"Role"`) && isNew(&role):
			return i.refuse(call, http.StatusBadRequest, "InvalidParameterValueException", "The role defined for the function cannot be assumed by Lambda.")
		case call.Operation == "RunInstances" && strings.Contains(call.Body, "IamInstanceProfile") && isNew(&profile):
			return i.refuse(call, http.StatusBadRequest, "InvalidParameterValue", "Value for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name")
		}
		return forward()
	}
}

// FullZone has no room for instances in a subnet's zone, for a number of requests. With "" it is any subnet.
func (i *Injected) FullZone(subnet string, requests int64) Fault {
	var calls atomic.Int64
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "RunInstances" && strings.Contains(call.Body, subnet) && calls.Add(1) <= requests {
			return i.refuse(call, http.StatusInternalServerError, "InsufficientInstanceCapacity",
				"We currently do not have sufficient capacity in the Availability Zone you requested.")
		}
		return forward()
	}
}

// Linger refuses the first deletes of each subnet and security group, as EC2 does
// while the interfaces of a balancer or function that has gone are still there.
func (i *Injected) Linger(refusals int64) Fault {
	var tries sync.Map
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if slices.Contains([]string{"DeleteSubnet", "DeleteSecurityGroup"}, call.Operation) {
			if count, _ := tries.LoadOrStore(call.Body, new(atomic.Int64)); count.(*atomic.Int64).Add(1) <= refusals {
				return i.refuse(call, http.StatusBadRequest, "DependencyViolation", "The resource has dependencies and cannot be deleted.")
			}
		}
		return forward()
	}
}

// ownName matches what makes a path differ from one attempt to the next.
var ownName = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[a-z2-7]{12,}|[A-Z0-9]{12,}`)

// Kind names a call alike in every run, whatever the ids and generated names in its path.
func (c Call) Kind() string { return ownName.ReplaceAllString(c.String(), "") }

// LoseFirstReplies carries out the first write of each kind, and drops its reply.
func LoseFirstReplies() Fault {
	var seen sync.Map
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		response, err := forward()
		if _, again := seen.LoadOrStore(call.Kind(), true); again || !call.Write || err != nil {
			return response, err
		}
		return nil, errors.Join(ErrDropped, response.Body.Close())
	}
}
