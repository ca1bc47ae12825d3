package api

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
)

// Error is a service's refusal.
type Error struct {
	Code, Message, RequestID string
	Status                   int

	cause error
}

func (e *Error) Error() string {
	text := strings.TrimSuffix(e.Code+": "+e.Message, ": ")
	if e.RequestID == "" {
		return fmt.Sprintf("%s (HTTP %d)", text, e.Status)
	}
	return fmt.Sprintf("%s (HTTP %d, request %s)", text, e.Status, e.RequestID)
}

func (e *Error) Unwrap() error { return e.cause }

// refusal returns the service's answer within err, or nil if none came.
func refusal(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	answer, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return nil
	}
	e := &Error{Code: answer.ErrorCode(), Message: answer.ErrorMessage(), cause: err}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		e.Status, e.RequestID = response.HTTPStatusCode(), response.ServiceRequestID()
	}
	return e
}

// Is reports whether err is a refusal with one of the codes.
func Is(err error, codes ...string) bool {
	e := refusal(err)
	return e != nil && slices.Contains(codes, e.Code)
}

// Ignoring returns err, unless it is a refusal with one of the codes.
func Ignoring(err error, codes ...string) error {
	if Is(err, codes...) {
		return nil
	}
	return err
}

// IsNotFound reports whether a service has said that an object does not exist. A bare
// 404 is no such word, since anything at a wrong URL may send one.
func IsNotFound(err error) bool {
	e := refusal(err)
	if e == nil || e.Code == "NotFound" {
		return false
	}
	phrase, odd := oddAbsences[e.Code]
	return strings.Contains(e.Code, "NotFound") || strings.HasPrefix(e.Code, "NoSuch") || odd && strings.Contains(e.Message, phrase)
}

// oddAbsences are the other codes for what does not exist, each with what its message must then say.
var oddAbsences = map[string]string{
	"InvalidPlacementGroup.Unknown": "",
	"InvalidResourceId":             "",                            // SSM's calls for tags
	"ValidationError":               "name not found",              // Auto Scaling has no code for it
	"IncorrectState":                "is in the 'available' state", // a volume has no attachment to detach
}

// IgnoringNotFound returns err, unless it says that an object does not exist.
func IgnoringNotFound(err error) error {
	if IsNotFound(err) {
		return nil
	}
	return err
}

// BucketRegion returns the region that S3 names when it turns a request away, or "".
func BucketRegion(err error) string {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok && response.Response != nil {
		return response.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}
